#include "expr/dates/date_text.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "expr/path.h"

namespace sheaf::expr {
namespace {

using absl::CivilDay;

constexpr std::array<std::string_view, 12> kMonths{"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> kWeekdays{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                    "Thursday", "Friday", "Saturday"};

void check_format(std::string_view format, std::string_view letters) {
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size()) {
      fail(Code{18535}, "Unmatched '%' at end of format string");
    }
    if (!letters.contains(format[at + 1])) {
      fail(Code{18536}, "the date format '{}' has an unknown letter; known are {}", format,
           letters);
    }
  }
}

std::string four_digit_year(int64_t year) {
  if (year < 0 || year > 9999) {
    fail(Code{18537}, "the year {} cannot be written as text: it must be from 0 to 9999", year);
  }
  return fmt::format("{:04}", year);
}

std::string format_part(char letter, const LocalTime& time) {
  const CivilDay day(time.civil);
  const auto padded = [](int64_t number, int width) {
    return fmt::format("{:0{}}", number, width);
  };
  const int minutes_ahead = time.offset / 60;
  // clang-format off
  switch (letter) {
    case 'Y': return four_digit_year(day.year());
    case 'm': return padded(day.month(), 2);
    case 'b': return std::string(kMonths[day.month() - 1].substr(0, 3));
    case 'B': return std::string(kMonths[day.month() - 1]);
    case 'd': return padded(day.day(), 2);
    case 'H': return padded(time.civil.hour(), 2);
    case 'M': return padded(time.civil.minute(), 2);
    case 'S': return padded(time.civil.second(), 2);
    case 'L': return padded(time.millisecond, 3);
    case 'j': return padded(absl::GetYearDay(day), 3);
    case 'w': return padded(day_of_week(day) + 1, 1);
    case 'U': return padded(week_of_year(day), 2);
    case 'G': return four_digit_year(IsoWeekDate::of(day).year);
    case 'V': return padded(IsoWeekDate::of(day).week, 2);
    case 'u': return padded(IsoWeekDate::of(day).day, 1);
    case 'Z': return padded(minutes_ahead, 1);
    case 'z': return (time.offset < 0 ? "-" : "+") +
                     padded(std::abs(minutes_ahead / 60 * 100 + minutes_ahead % 60), 4);
    default: return {letter};
  }
  // clang-format on
}

/// What a text has said so far.
struct Parts {
  std::optional<int64_t> year, month, day, day_of_year;
  std::optional<int64_t> iso_year, iso_week, iso_day;
  std::optional<int64_t> weekday;
  std::optional<int64_t> hour, minute, second, millisecond;
  std::optional<int64_t> offset;

  /// Nothing if a part is absent or out of range.
  std::optional<CivilDay> date() const {
    if (iso_year) {
      const IsoWeekDate iso{*iso_year, iso_week.value_or(1), iso_day.value_or(1)};
      const bool is_valid = iso.week >= 1 && iso.week <= 53 && iso.day >= 1 && iso.day <= 7;
      return is_valid && !year && !month && !day ? std::optional(iso.civil()) : std::nullopt;
    }
    if (year && day_of_year) {
      const CivilDay civil = CivilDay(*year) + *day_of_year;
      return civil.year() == year ? std::optional(civil) : std::nullopt;
    }
    if (!year || !month || !day || iso_week || iso_day) {
      return std::nullopt;
    }
    const CivilDay civil(*year, *month, *day);
    if (civil.month() != month || civil.day() != day) {
      return std::nullopt;
    }
    return weekday ? civil + (*weekday - day_of_week(civil) + 7) % 7 : civil;
  }
};

struct ZoneAbbreviation {
  std::string_view name;
  int minutes;
};

constexpr std::array<ZoneAbbreviation, 24> kAbbreviations{
    {{"z", 0},      {"utc", 0},    {"gmt", 0},    {"wet", 0},     {"west", 60},  {"bst", 60},
     {"cet", 60},   {"cest", 120}, {"eet", 120},  {"eest", 180},  {"msk", 180},  {"jst", 540},
     {"aest", 600}, {"aedt", 660}, {"hst", -600}, {"akst", -540}, {"pst", -480}, {"pdt", -420},
     {"mst", -420}, {"mdt", -360}, {"cst", -360}, {"cdt", -300},  {"est", -300}, {"edt", -240}}};

/// Reads a text by formats. Besides the letters that users have, there are these:
/// `%y` a year of exactly four digits, `%C` one of two, `%a` a weekday, `%o` "st", "nd" or nothing,
/// `%i` and `%s` a minute and a second of one digit or two, `%p` am or pm, and `%_` any spaces,
/// commas, dots and dashes.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  const Parts& parts() const { return parts_; }
  bool is_at_end() const { return rest_.empty(); }

  /// Moves past text of this format, or else changes nothing.
  bool read(std::string_view format) {
    const Scanner before = *this;
    bool matches = true;
    for (size_t at = 0; matches && at < format.size(); ++at) {
      matches = format[at] == '%' ? read_part(format[++at]) : skip(format.substr(at, 1));
    }
    if (!matches) {
      *this = before;
    }
    return matches;
  }

  /// Reads the first of `formats` that matches and does not stop inside a number.
  bool read_any(std::initializer_list<std::string_view> formats) {
    return std::ranges::any_of(formats, [this](std::string_view format) {
      Scanner attempt = *this;
      const bool matches = attempt.read(format) && attempt.count(kDigits) == 0;
      *this = matches ? attempt : *this;
      return matches;
    });
  }

  void assume_first_day() { parts_.day = parts_.iso_year ? parts_.day : parts_.day.value_or(1); }

 private:
  static constexpr std::string_view kDigits = "0123456789";

  size_t count(std::string_view characters) const {
    return std::min(rest_.find_first_not_of(characters), rest_.size());
  }

  bool skip(std::string_view word) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    const bool is_next = std::ranges::equal(rest_.substr(0, word.size()), word, {}, lower, lower);
    rest_.remove_prefix(is_next ? word.size() : 0);
    return is_next;
  }

  bool number(std::optional<int64_t>& part, size_t least_digits, size_t most_digits) {
    const size_t digits = std::min(count(kDigits), most_digits);
    if (digits < least_digits) {
      return false;
    }
    part = parse_numeral(rest_.substr(0, digits));
    rest_.remove_prefix(digits);
    return true;
  }

  bool name(std::optional<int64_t>& part, std::span<const std::string_view> names, int first) {
    for (size_t index = 0; index < names.size(); ++index) {
      if (skip(names[index]) || skip(names[index].substr(0, 4)) ||
          skip(names[index].substr(0, 3))) {
        part = first + static_cast<int64_t>(index);
        return true;
      }
    }
    return false;
  }

  bool fraction() {
    std::string digits(rest_.substr(0, count(kDigits)));
    rest_.remove_prefix(digits.size());
    parts_.millisecond = parse_numeral((digits + "000").substr(0, 3));
    return !digits.empty();
  }

  int sign() { return skip("-") ? -1 : static_cast<int>(skip("+")); }

  bool zone() {
    const auto known = std::ranges::find_if(
        kAbbreviations, [this](const auto& abbreviation) { return skip(abbreviation.name); });
    const bool is_named = known != kAbbreviations.end();
    const int direction = is_named && known->minutes != 0 ? 0 : sign();
    if (direction == 0) {
      parts_.offset = is_named ? known->minutes * 60 : 0;
      return is_named;
    }
    std::optional<int64_t> hours;
    std::optional<int64_t> minutes;
    if (!number(hours, 1, count(kDigits) == 3 ? 1 : 2) ||
        ((skip(":") || count(kDigits) > 0) && !number(minutes, 2, 2))) {
      return false;
    }
    parts_.offset = direction * (*hours * 3600 + minutes.value_or(0) * 60);
    return true;
  }

  bool minutes_ahead() {
    const int direction = sign();
    const bool matches = direction != 0 && number(parts_.offset, 1, 4);
    parts_.offset = parts_.offset.value_or(0) * 60 * direction;
    return matches;
  }

  bool short_year() {
    const bool matches = number(parts_.year, 2, 2);
    parts_.year = parts_.year.value_or(0) + (parts_.year < 70 ? 2000 : 1900);
    return matches;
  }

  bool negative_year() {
    const bool matches = number(parts_.year, 4, 4);
    parts_.year = -parts_.year.value_or(0);
    return matches;
  }

  bool half_of_day() {
    const bool is_afternoon = skip("pm") || skip("p.m.");
    const bool matches = (is_afternoon || skip("am") || skip("a.m.")) && parts_.hour <= 12;
    parts_.hour = parts_.hour.value_or(0) % 12 + (is_afternoon ? 12 : 0);
    return matches;
  }

  bool read_part(char letter) {
    // clang-format off
    switch (letter) {
      case 'Y': return number(parts_.year, 1, 4);
      case 'y': return skip("-") ? negative_year() : number(parts_.year, 4, 4);
      case 'C': return short_year();
      case 'm': return number(parts_.month, 1, 2);
      case 'b':
      case 'B': return name(parts_.month, kMonths, 1);
      case 'd': return number(parts_.day, 1, 2);
      case 'j': return number(parts_.day_of_year, 1, 3);
      case 'a': return name(parts_.weekday, kWeekdays, 0);
      case 'G': return number(parts_.iso_year, 1, 4);
      case 'V': return number(parts_.iso_week, 1, 2);
      case 'u': return number(parts_.iso_day, 1, 1);
      case 'H': return number(parts_.hour, 1, 2);
      case 'M': return number(parts_.minute, 2, 2);
      case 'i': return number(parts_.minute, 1, 2);
      case 'S': return number(parts_.second, 2, 2);
      case 's': return number(parts_.second, 1, 2);
      case 'L': return fraction();
      case 'p': return half_of_day();
      case 'z': return zone();
      case 'Z': return minutes_ahead();
      case 'o': std::ignore = skip("st") || skip("nd") || skip("rd") || skip("th"); return true;
      case '_': rest_.remove_prefix(count(" \t,.-")); return true;
      default: return skip("%");
    }
    // clang-format on
  }

  std::string_view rest_;
  Parts parts_;
};

bool read_free_form(Scanner& scanner) {
  const auto skip_spaces = [&] {
    while (scanner.read(" ") || scanner.read("\t") || scanner.read("\n") || scanner.read(",")) {
    }
  };
  skip_spaces();
  scanner.read("%a%_");
  const bool has_time_inside = scanner.read_any({"%b%_%d %H:%M:%S %y"});
  if (!has_time_inside &&
      !scanner.read_any({"%y-%m-%d", "%y/%m/%d", "%G-W%V-%u", "%G-W%V", "%GW%V%u", "%y-%b-%d",
                         "%y%m%d%H%M%S", "%y%m%d", "%y-%m", "%m/%d/%y", "%m/%d/%C", "%d-%m-%y",
                         "%d.%m.%y", "%C-%m-%d", "%d%o%_%b%_%y", "%d%o%_%b%_%C", "%b%_%y",
                         "%b%_%d%o%_%y", "%y %b"})) {
    return false;
  }
  scanner.assume_first_day();
  skip_spaces();
  const bool is_marked = scanner.read("T");
  if (scanner.read_any({"%H:%i:%s.%L", "%H:%i:%s", "%H:%i"})) {
    scanner.read_any({"%p", " %p"});
  } else if (!scanner.read_any({"%H%p", "%H %p", "%H%M%S.%L", "%H%M%S", "%H%M"}) && is_marked &&
             !scanner.read("%H")) {
    return false;
  }
  skip_spaces();
  scanner.read("%z");
  skip_spaces();
  return true;
}

}  // namespace

void check_output_format(std::string_view format) {
  check_format(format, "bBdGHjLmMSuUVwYzZ%");
}

void check_input_format(std::string_view format) {
  check_format(format, "bBdGHjLmMSuVYzZ%");
}

std::string format_date(std::string_view format, const LocalTime& time) {
  std::string text;
  for (size_t at = 0; at < format.size(); ++at) {
    if (format[at] == '%') {
      text += format_part(format[++at], time);
    } else {
      text += format[at];
    }
  }
  return text;
}

int64_t parse_date(std::string_view text, std::optional<std::string_view> format,
                   const std::optional<TimeZone>& zone) {
  Scanner scanner(text);
  const bool matches = (format ? scanner.read(*format) : read_free_form(scanner));
  const Parts& parts = scanner.parts();
  const std::optional<CivilDay> day = matches && scanner.is_at_end() ? parts.date() : std::nullopt;
  if (!day || parts.hour > 23 || parts.minute > 59 || parts.second > 59) {
    fail(Code::kConversionFailure, "'{}' is no complete and valid date of the form {}", text,
         format.value_or("2021-03-04T05:06:07Z"));
  }
  if (zone && !zone->is_utc() && parts.offset) {
    fail(Code::kConversionFailure, "'{}' has a time zone of its own, so give no timezone", text);
  }
  const absl::CivilSecond time(day->year(), day->month(), day->day(), parts.hour.value_or(0),
                               parts.minute.value_or(0), parts.second.value_or(0));
  return (parts.offset ? TimeZone(static_cast<int>(*parts.offset)) : zone.value_or(TimeZone()))
      .date_of(time, parts.millisecond.value_or(0));
}

}  // namespace sheaf::expr
