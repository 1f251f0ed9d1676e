#include "expr/dates/calendar.h"

#include <absl/strings/match.h>
#include <unicode/timezone.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "base/error.h"
#include "base/table.h"
#include "expr/path.h"

namespace sheaf::expr {
namespace {

using absl::CivilDay;
using absl::CivilMonth;
using absl::CivilSecond;
using Wide = __int128;

constexpr int64_t kDayMilliseconds = 86'400'000;

struct UnitLength {
  std::string_view name;
  int64_t milliseconds;
  int64_t months;
};

/// In the order of TimeUnit.
constexpr std::array<UnitLength, 9> kUnits{{{"millisecond", 1, 0},
                                            {"second", 1000, 0},
                                            {"minute", 60'000, 0},
                                            {"hour", 3'600'000, 0},
                                            {"day", kDayMilliseconds, 0},
                                            {"week", 7 * kDayMilliseconds, 0},
                                            {"month", 0, 1},
                                            {"quarter", 0, 3},
                                            {"year", 0, 12}}};

const UnitLength& length_of(TimeUnit unit) {
  return kUnits[static_cast<size_t>(unit)];
}

template <typename Integer>
Integer floor_divide(Integer number, Integer divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

Wide floor_to_multiple(Wide number, Wide divisor) {
  return floor_divide(number, divisor) * divisor;
}

int64_t narrow(Wide number) {
  if (number != static_cast<int64_t>(number)) {
    fail(Code::kOverflow, "the result lies outside the range of dates");
  }
  return static_cast<int64_t>(number);
}

/// A count of days or months, which must be small enough for calendar arithmetic not to overflow.
int64_t calendar_steps(Wide count) {
  return narrow(count * kDayMilliseconds) / kDayMilliseconds;
}

std::optional<int> parse_offset(std::string_view text) {
  const bool has_form =
      text.size() == 3 || text.size() == 5 || (text.size() == 6 && text[3] == ':');
  if (!has_form || (text[0] != '+' && text[0] != '-')) {
    return std::nullopt;
  }
  const auto hours = parse_numeral(text.substr(1, 2));
  const auto minutes = text.size() == 3 ? 0 : parse_numeral(text.substr(text.size() - 2));
  if (!hours || !minutes) {
    return std::nullopt;
  }
  return static_cast<int>(*hours * 3600 + *minutes * 60) * (text[0] == '-' ? -1 : 1);
}

bool is_olson_name(std::string_view name, const icu::UnicodeString& id) {
  // ICU also knows Java's abbreviations, such as PST, which are no Olson names.
  constexpr std::string_view kShortNames = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET";
  icu::UnicodeString canonical;
  UBool is_known = 0;
  UErrorCode status = U_ZERO_ERROR;
  icu::TimeZone::getCanonicalID(id, canonical, is_known, status);
  return is_known != 0 && (name.size() != 3 || kShortNames.contains(name));
}

}  // namespace

struct TimeZone::Rules {
  std::unique_ptr<const icu::TimeZone> zone;
};

TimeZone TimeZone::named(std::string_view name) {
  if (const std::optional<int> offset = name == "UTC" ? 0 : parse_offset(name)) {
    return TimeZone(*offset);
  }
  using Known = std::map<std::string, Rules, std::less<>>;
  thread_local const Known::value_type* recent = nullptr;
  if (recent == nullptr || recent->first != name) {
    static std::mutex mutex;
    static Known known;
    const std::lock_guard lock(mutex);
    auto entry = known.find(name);
    if (entry == known.end()) {
      const auto id = icu::UnicodeString::fromUTF8(name);
      if (!is_olson_name(name, id)) {
        fail(Code{40485}, "unrecognized time zone identifier: \"{}\"", name);
      }
      entry = known.emplace(name, Rules()).first;
      entry->second.zone.reset(icu::TimeZone::createTimeZone(id));
    }
    recent = &*entry;
  }
  TimeZone zone;
  zone.rules_ = &recent->second;
  return zone;
}

int TimeZone::offset_at(double date) const {
  if (rules_ == nullptr) {
    return offset_;
  }
  // ICU counts days in 32 bits.
  constexpr double kReach = 1e17;
  int32_t standard = 0;
  int32_t daylight = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(std::clamp(date, -kReach, kReach), 0, standard, daylight, status);
  return (standard + daylight) / 1000;
}

LocalTime TimeZone::local(int64_t date) const {
  const int offset = offset_at(static_cast<double>(date));
  return {CivilSecond() + (floor_divide<int64_t>(date, 1000) + offset),
          static_cast<int>((date % 1000 + 1000) % 1000), offset};
}

int64_t TimeZone::date_of(CivilSecond civil, int64_t millisecond,
                          std::optional<int> preferred) const {
  const Wide clock = Wide{civil - CivilSecond()} * 1000 + millisecond;
  const auto fits = [&](int offset) {
    return offset_at(static_cast<double>(clock - Wide{offset} * 1000)) == offset;
  };
  const int before = offset_at(static_cast<double>(clock - kDayMilliseconds));
  const int after = offset_at(static_cast<double>(clock + kDayMilliseconds));
  const bool takes_before =
      before == after || !fits(after) || (preferred == before && fits(before));
  return narrow(clock - Wide{takes_before ? before : after} * 1000);
}

int day_of_week(CivilDay day) {
  return (static_cast<int>(absl::GetWeekday(day)) + 1) % 7;
}

int week_of_year(CivilDay day) {
  return (absl::GetYearDay(day) + 6 - day_of_week(day)) / 7;
}

IsoWeekDate IsoWeekDate::of(CivilDay civil) {
  const int day = static_cast<int>(absl::GetWeekday(civil)) + 1;
  const CivilDay thursday = civil + (4 - day);
  return {thursday.year(), (absl::GetYearDay(thursday) + 6) / 7, day};
}

CivilDay IsoWeekDate::civil() const {
  const CivilDay first_monday = absl::PrevWeekday(CivilDay(year, 1, 5), absl::Weekday::monday);
  return first_monday + ((week - 1) * 7 + day - 1);
}

TimeUnit parse_time_unit(std::string_view name) {
  const UnitLength* unit = find_by_name(kUnits, name);
  if (unit == nullptr) {
    fail(Code::kFailedToParse, "unknown time unit value: {}", name);
  }
  return static_cast<TimeUnit>(unit - kUnits.data());
}

int parse_day_of_week(std::string_view name) {
  static constexpr std::array<absl::string_view, 7> kDays{
      "sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};
  const absl::string_view wanted(name.data(), name.size());
  for (int day = 0; day < 7; ++day) {
    if (absl::EqualsIgnoreCase(wanted, kDays[day]) ||
        absl::EqualsIgnoreCase(wanted, kDays[day].substr(0, 3))) {
      return day;
    }
  }
  fail(Code::kFailedToParse, "unknown day of week value: {}", name);
}

std::optional<int64_t> milliseconds_in(TimeUnit unit) {
  return unit <= TimeUnit::kWeek ? std::optional(length_of(unit).milliseconds) : std::nullopt;
}

int64_t add_to_date(int64_t date, TimeUnit unit, int64_t amount, const TimeZone& zone) {
  const auto [name, milliseconds, months] = length_of(unit);
  if (unit < TimeUnit::kDay) {
    return narrow(date + Wide{amount} * milliseconds);
  }
  const LocalTime start = zone.local(date);
  CivilDay day(start.civil);
  const int64_t time_of_day = start.civil - CivilSecond(day);
  if (months == 0) {
    day += calendar_steps(Wide{amount} * (milliseconds / kDayMilliseconds));
  } else {
    const CivilMonth month = CivilMonth(day) + calendar_steps(Wide{amount} * months);
    day = std::min(CivilDay(month) + (day.day() - 1), CivilDay(month + 1) - 1);
  }
  return zone.date_of(CivilSecond(day) + time_of_day, start.millisecond, start.offset);
}

int64_t date_difference(int64_t start, int64_t end, TimeUnit unit, const TimeZone& zone,
                        int start_of_week) {
  const auto [name, milliseconds, months] = length_of(unit);
  const auto ordinal = [&, milliseconds = milliseconds, months = months](const LocalTime& time) {
    if (months > 0) {
      return floor_divide<Wide>(CivilMonth(time.civil) - CivilMonth(), months);
    }
    const CivilSecond origin =
        unit == TimeUnit::kWeek ? CivilDay(1970, 1, 4 + start_of_week) : CivilDay();
    return floor_divide<Wide>(Wide{time.civil - origin} * 1000 + time.millisecond, milliseconds);
  };
  const LocalTime from = zone.local(start);
  const LocalTime to = zone.local(end);
  // Hours and shorter measure time that passed, so a change of the clocks does not count.
  const int64_t clock_change =
      unit < TimeUnit::kDay ? int64_t{to.offset - from.offset} * 1000 / milliseconds : 0;
  return narrow(ordinal(to) - ordinal(from) - clock_change);
}

int64_t truncate_date(int64_t date, TimeUnit unit, int64_t size, const TimeZone& zone,
                      int start_of_week) {
  const auto [name, milliseconds, months] = length_of(unit);
  CivilDay origin(2000, 1, 1);
  if (unit < TimeUnit::kDay) {
    const Wide first = zone.date_of(origin);
    return narrow(first + floor_to_multiple(date - first, Wide{size} * milliseconds));
  }
  const CivilDay day(zone.local(date).civil);
  if (months > 0) {
    const CivilMonth first(origin);
    return zone.date_of(
        first + calendar_steps(floor_to_multiple(CivilMonth(day) - first, Wide{size} * months)));
  }
  if (unit == TimeUnit::kWeek) {
    origin += (start_of_week - day_of_week(origin) + 7) % 7;
  }
  const Wide days = Wide{size} * (milliseconds / kDayMilliseconds);
  return zone.date_of(origin + calendar_steps(floor_to_multiple(day - origin, days)));
}

}  // namespace sheaf::expr
