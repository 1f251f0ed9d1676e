#pragma once

#include <absl/time/civil_time.h>

#include <cstdint>
#include <optional>
#include <string_view>

/// Dates as milliseconds since 1970, on the calendar and the clocks of some place.
namespace sheaf::expr {

/// What the clocks of one zone show at one moment.
struct LocalTime {
  absl::CivilSecond civil;
  int millisecond = 0;
  /// Seconds ahead of UTC.
  int offset = 0;
};

/// Cheap to copy, and thread-safe.
class TimeZone {
 public:
  /// UTC, or a fixed number of seconds ahead of it.
  explicit TimeZone(int offset = 0) : offset_(offset) {}
  /// An Olson name, or an offset as `+05`, `+0530` or `+05:30`. Throws for anything else.
  static TimeZone named(std::string_view name);

  bool is_utc() const { return rules_ == nullptr && offset_ == 0; }
  LocalTime local(int64_t date) const;

  /// A time that the clocks skip is read with the offset from before. Of two that they show alike
  /// it is the one with the `preferred` offset, or else the later. Throws past the range of dates.
  int64_t date_of(absl::CivilSecond civil, int64_t millisecond = 0,
                  std::optional<int> preferred = {}) const;

 private:
  struct Rules;

  int offset_at(double date) const;

  int offset_;
  const Rules* rules_ = nullptr;
};

/// Sunday is 0.
int day_of_week(absl::CivilDay day);
/// Weeks start on Sunday, and the days before the year's first Sunday are week 0.
int week_of_year(absl::CivilDay day);

struct IsoWeekDate {
  int64_t year;
  int64_t week;
  /// Monday is 1.
  int64_t day;

  static IsoWeekDate of(absl::CivilDay civil);
  absl::CivilDay civil() const;
};

enum class TimeUnit { kMillisecond, kSecond, kMinute, kHour, kDay, kWeek, kMonth, kQuarter, kYear };

/// Each throws FailedToParse for an unknown name.
TimeUnit parse_time_unit(std::string_view name);
int parse_day_of_week(std::string_view name);

/// Nothing for months and longer, whose length varies.
std::optional<int64_t> milliseconds_in(TimeUnit unit);

/// Days and longer keep the time on the clock, and a month that is too short gives its last day.
int64_t add_to_date(int64_t date, TimeUnit unit, int64_t amount, const TimeZone& zone);

/// How many boundaries of `unit` lie between two dates.
int64_t date_difference(int64_t start, int64_t end, TimeUnit unit, const TimeZone& zone,
                        int start_of_week);

/// The start of the bin of `size` units that holds `date`. Bins are counted from the year 2000.
int64_t truncate_date(int64_t date, TimeUnit unit, int64_t size, const TimeZone& zone,
                      int start_of_week);

}  // namespace sheaf::expr
