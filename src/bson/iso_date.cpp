#include "bson/iso_date.h"

#include <chrono>

namespace sheaf::bson {
namespace {

namespace chrono = std::chrono;

void append_date_part(std::string& text, int64_t number, size_t width, char separator) {
  text.append(width, '0');
  for (auto digit = text.rbegin(); number != 0; number /= 10) {
    *digit++ = static_cast<char>('0' + number % 10);
  }
  text.push_back(separator);
}

/// Consumes a date from left to right, and remembers whether anything was amiss.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  bool succeeded() const { return valid_ && rest_.empty(); }

  bool accept(char expected) {
    const bool found = rest_.starts_with(expected);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  void expect(char expected) { valid_ &= accept(expected); }

  int number(int width, int greatest) {
    int number = 0;
    while (width-- > 0) {
      number = number * 10 + digit();
    }
    valid_ &= number <= greatest;
    return number;
  }

  chrono::milliseconds time_of_day() {
    chrono::milliseconds time = chrono::hours(number(2, 23));
    expect(':');
    time += chrono::minutes(number(2, 59));
    if (accept(':')) {
      time += chrono::seconds(number(2, 59));
      time += accept('.') ? fraction() : chrono::milliseconds(0);
    }
    return time;
  }

  chrono::minutes offset() {
    const bool west = accept('-');
    if (!west && !accept('+')) {
      accept('Z');
      return {};
    }
    chrono::minutes offset = chrono::hours(number(2, 23));
    if (accept(':') || at_digit()) {
      offset += chrono::minutes(number(2, 59));
    }
    return west ? -offset : offset;
  }

 private:
  bool at_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  int digit() {
    if (!at_digit()) {
      valid_ = false;
      return 0;
    }
    const int value = rest_.front() - '0';
    rest_.remove_prefix(1);
    return value;
  }

  chrono::milliseconds fraction() {
    int milliseconds = digit() * 100;
    for (int scale = 10; at_digit(); scale /= 10) {
      milliseconds += digit() * scale;
    }
    return chrono::milliseconds(milliseconds);
  }

  std::string_view rest_;
  bool valid_ = true;
};

}  // namespace

void append_iso_date(std::string& text, int64_t milliseconds) {
  const chrono::sys_time<chrono::milliseconds> instant{chrono::milliseconds(milliseconds)};
  const auto midnight = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss time(instant - midnight);
  append_date_part(text, static_cast<int>(date.year()), 4, '-');
  append_date_part(text, static_cast<unsigned>(date.month()), 2, '-');
  append_date_part(text, static_cast<unsigned>(date.day()), 2, 'T');
  append_date_part(text, time.hours().count(), 2, ':');
  append_date_part(text, time.minutes().count(), 2, ':');
  append_date_part(text, time.seconds().count(), 2, '.');
  append_date_part(text, time.subseconds().count(), 3, 'Z');
}

std::optional<int64_t> parse_iso_date(std::string_view text) {
  DateScanner scanner(text);
  const chrono::year year(scanner.number(4, 9999));
  scanner.expect('-');
  const int month = scanner.number(2, 12);
  scanner.expect('-');
  const chrono::year_month_day date = year / month / scanner.number(2, 31);
  chrono::milliseconds time{};
  if (scanner.accept('T') || scanner.accept(' ')) {
    time = scanner.time_of_day();
    time -= scanner.offset();
  }
  if (!scanner.succeeded() || !date.ok()) {
    return std::nullopt;
  }
  return (chrono::sys_days(date) + time).time_since_epoch().count();
}

}  // namespace sheaf::bson
