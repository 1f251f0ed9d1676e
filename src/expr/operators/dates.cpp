#include <array>
#include <utility>

#include "base/clock.h"
#include "base/table.h"
#include "expr/dates/date_text.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using absl::CivilDay;
using bson::Type;
using bson::Value;

int64_t date_argument(const Call& call, size_t index) {
  const Value value = call[index];
  if (value.is(Type::kTimestamp)) {
    return static_cast<int64_t>(value.as_timestamp() >> 32) * 1000;
  }
  if (value.is(Type::kObjectId)) {
    return int64_t{value.as_object_id().seconds()} * 1000;
  }
  return call.require(value.is_date(), value, "a date", 16006).as_date();
}

TimeZone zone_argument(const Call& call, size_t index) {
  return call.has(index) ? TimeZone::named(call.string(index, 40517)) : TimeZone();
}

bool is_given_as_null(const Call& call, size_t index) {
  return call.has(index) && call[index].is_nullish();
}

/// Of the operators whose arguments are `date` and `timezone`.
LocalTime local_time(const Call& call) {
  return zone_argument(call, 1).local(date_argument(call, 0));
}

template <int (absl::CivilSecond::*field)() const noexcept>
Value civil_part(const Call& call) {
  return (local_time(call).civil.*field)();
}

Value year(const Call& call) {
  return Value::integer(local_time(call).civil.year());
}

Value millisecond(const Call& call) {
  return local_time(call).millisecond;
}

Value weekday(const Call& call) {
  return day_of_week(CivilDay(local_time(call).civil)) + 1;
}

Value day_of_year(const Call& call) {
  return absl::GetYearDay(local_time(call).civil);
}

Value week(const Call& call) {
  return week_of_year(CivilDay(local_time(call).civil));
}

template <int64_t IsoWeekDate::* field, typename Result>
Value iso_part(const Call& call) {
  return static_cast<Result>(IsoWeekDate::of(CivilDay(local_time(call).civil)).*field);
}

Value to_parts(const Call& call) {
  const LocalTime time = local_time(call);
  bson::Builder parts;
  if (call.has(2) &&
      call.require(call[2].is_bool(), call[2], "a bool in iso8601", 40521).as_bool()) {
    const IsoWeekDate iso = IsoWeekDate::of(CivilDay(time.civil));
    parts.append("isoWeekYear", Value::integer(iso.year))
        .append("isoWeek", Value::integer(iso.week))
        .append("isoDayOfWeek", Value::integer(iso.day));
  } else {
    parts.append("year", Value::integer(time.civil.year()))
        .append("month", time.civil.month())
        .append("day", time.civil.day());
  }
  return parts.append("hour", time.civil.hour())
      .append("minute", time.civil.minute())
      .append("second", time.civil.second())
      .append("millisecond", time.millisecond)
      .finish(call.arena());
}

constexpr std::string_view kDateParts =
    "year? month? day? isoWeekYear? isoWeek? isoDayOfWeek? hour? minute? second? millisecond? "
    "timezone?";

std::any check_parts(const Call::Site& site) {
  const auto& given = site.arguments;
  const bool is_plain = given[0] && !given[3] && !given[4] && !given[5];
  const bool is_iso = given[3] && !given[0] && !given[1] && !given[2];
  if (!is_plain && !is_iso) {
    fail(Code{40516}, "$dateFromParts needs 'year' or 'isoWeekYear', and cannot mix their parts");
  }
  return {};
}

Value from_parts(const Call& call) {
  const auto part = [&](size_t index, int64_t otherwise, int64_t most = INT16_MAX) {
    return call.has(index) ? call.integer(index, 31034, -most - 1, most) : otherwise;
  };
  const CivilDay day =
      call.has(0) ? CivilDay(call.integer(0, 40523, 1, 9999), part(1, 1), part(2, 1))
                  : IsoWeekDate{call.integer(3, 31095, 1, 9999), part(4, 1), part(5, 1)}.civil();
  constexpr int64_t kMostSeconds = INT64_MAX / 1000;
  const int64_t seconds = part(6, 0) * 3600 + part(7, 0) * 60 + part(8, 0, kMostSeconds);
  return Value::date(
      zone_argument(call, 10).date_of(absl::CivilSecond(day) + seconds, part(9, 0, INT64_MAX)));
}

Value to_text(const Call& call) {
  const bool has_format = !call[1].is_nullish();
  if (has_format) {
    check_output_format(call.string(1, 18533));
  }
  if (is_given_as_null(call, 2)) {
    return Value::null();
  }
  const TimeZone zone = zone_argument(call, 2);
  if (call[0].is_nullish()) {
    return call.has(3) ? call[3] : Value::null();
  }
  if (is_given_as_null(call, 1)) {
    return Value::null();
  }
  const bool is_utc = !call.has(2) || call[2].as_string() == "UTC";
  const std::string_view usual = kIsoDateFormat.substr(0, kIsoDateFormat.size() - (is_utc ? 0 : 1));
  return call.text(
      format_date(has_format ? call[1].as_string() : usual, zone.local(date_argument(call, 0))));
}

Value from_text(const Call& call) {
  std::optional<std::string_view> format;
  if (!call[1].is_nullish()) {
    format = call.string(1, 40684);
    check_input_format(*format);
  }
  const auto zone = call[2].is_nullish() ? std::nullopt : std::optional(zone_argument(call, 2));
  if (call[0].is_nullish()) {
    return call.has(3) ? call[3] : Value::null();
  }
  try {
    const std::string_view text = call.string(0, std::to_underlying(Code::kConversionFailure));
    return is_given_as_null(call, 1) || is_given_as_null(call, 2)
               ? Value::null()
               : Value::date(parse_date(text, format, zone));
  } catch (const Error& error) {
    if (!call.has(4) || error.code() != Code::kConversionFailure) {
      throw;
    }
    return call[4];
  }
}

template <int direction>
Value shift(const Call& call) {
  const int64_t date = date_argument(call, 0);
  const TimeUnit unit = parse_time_unit(call.string(1, 5439013));
  const int64_t amount = call.integer(2, 5166405, -INT64_MAX, INT64_MAX);
  return Value::date(add_to_date(date, unit, direction * amount, zone_argument(call, 3)));
}

/// For `$dateDiff` and `$dateTrunc`, whose last argument, `startOfWeek`, counts only for weeks.
template <typename Calculate>
Value with_unit(const Call& call, size_t unit_index, Calculate calculate) {
  constexpr size_t kStartOfWeek = 4;
  for (size_t index = 0; index < kStartOfWeek; ++index) {
    if (is_given_as_null(call, index)) {
      return Value::null();
    }
  }
  const TimeUnit unit = parse_time_unit(call.string(unit_index, 5439013));
  if (unit != TimeUnit::kWeek || !call.has(kStartOfWeek)) {
    return calculate(unit, 0);
  }
  return call[kStartOfWeek].is_nullish()
             ? Value::null()
             : calculate(unit, parse_day_of_week(call.string(kStartOfWeek, 5439015)));
}

Value date_difference(const Call& call) {
  return with_unit(call, 2, [&](TimeUnit unit, int start_of_week) {
    return Value(date_difference(date_argument(call, 0), date_argument(call, 1), unit,
                                 zone_argument(call, 3), start_of_week));
  });
}

Value truncate(const Call& call) {
  return with_unit(call, 1, [&](TimeUnit unit, int start_of_week) {
    const int64_t size = call.has(2) ? call.integer(2, 5439017, 1, INT64_MAX) : 1;
    return Value::date(
        truncate_date(date_argument(call, 0), unit, size, zone_argument(call, 3), start_of_week));
  });
}

Value current_date(const Call& /*call*/) {
  return Value::date(now_milliseconds());
}

template <int shift>
Value timestamp_half(const Call& call) {
  call.require(call[0].is(Type::kTimestamp), call[0], "a timestamp", 5687301);
  return static_cast<int64_t>(call[0].as_timestamp() >> shift & UINT32_MAX);
}

using enum Arguments;
using absl::CivilSecond;
constexpr Signature kDate = Signature::named_or_listed("date timezone?", 1);
constexpr Signature kShift = Signature::named("startDate unit amount timezone?");
constexpr std::array kDateOperators{
    Operator{"$year", kDate, kNullGivesNull, year},
    Operator{"$month", kDate, kNullGivesNull, civil_part<&CivilSecond::month>},
    Operator{"$dayOfMonth", kDate, kNullGivesNull, civil_part<&CivilSecond::day>},
    Operator{"$hour", kDate, kNullGivesNull, civil_part<&CivilSecond::hour>},
    Operator{"$minute", kDate, kNullGivesNull, civil_part<&CivilSecond::minute>},
    Operator{"$second", kDate, kNullGivesNull, civil_part<&CivilSecond::second>},
    Operator{"$millisecond", kDate, kNullGivesNull, millisecond},
    Operator{"$dayOfWeek", kDate, kNullGivesNull, weekday},
    Operator{"$dayOfYear", kDate, kNullGivesNull, day_of_year},
    Operator{"$week", kDate, kNullGivesNull, week},
    Operator{"$isoWeekYear", kDate, kNullGivesNull, iso_part<&IsoWeekDate::year, int64_t>},
    Operator{"$isoWeek", kDate, kNullGivesNull, iso_part<&IsoWeekDate::week, int32_t>},
    Operator{"$isoDayOfWeek", kDate, kNullGivesNull, iso_part<&IsoWeekDate::day, int32_t>},
    Operator{"$dateToParts", Signature::named("date timezone? iso8601?"), kNullGivesNull, to_parts},
    Operator{"$dateFromParts", Signature::named(kDateParts), kNullGivesNull, from_parts,
             check_parts},
    Operator{"$dateToString", Signature::named("date format? timezone? onNull?"), kEvaluated,
             to_text},
    Operator{"$dateFromString", Signature::named("dateString format? timezone? onNull? onError?"),
             kEvaluated, from_text},
    Operator{"$dateAdd", kShift, kNullGivesNull, shift<1>},
    Operator{"$dateSubtract", kShift, kNullGivesNull, shift<-1>},
    Operator{"$dateDiff", Signature::named("startDate endDate unit timezone? startOfWeek?"),
             kEvaluated, date_difference},
    Operator{"$dateTrunc", Signature::named("date unit binSize? timezone? startOfWeek?"),
             kEvaluated, truncate},
    Operator{"$currentDate", Signature::exactly(0), kVolatile, current_date},
    Operator{"$tsSecond", Signature::exactly(1), kNullGivesNull, timestamp_half<32>},
    Operator{"$tsIncrement", Signature::exactly(1), kNullGivesNull, timestamp_half<0>},
};
static_assert(names_are_unique(kDateOperators));

}  // namespace

std::span<const Operator> date_operators() {
  return kDateOperators;
}

}  // namespace sheaf::expr
