#include "query/stages/granularity.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "bson/compare.h"
#include "expr/number.h"

namespace sheaf::query {
namespace {

using bson::Value;

/// The E series from E48 on follow their formula, but for one member of E192.
std::vector<double> geometric_series(int steps) {
  std::vector<double> series;
  for (int step = 0; step < steps; ++step) {
    const double member = std::round(100 * std::pow(10, static_cast<double>(step) / steps));
    series.push_back(member == 919 ? 920 : member);
  }
  return series;
}

/// As MongoDB has them: its R40 lacks 335, and its R80 has only the members that R40 has not.
const std::map<std::string_view, std::vector<double>>& all_series() {
  // clang-format off
  static const std::map<std::string_view, std::vector<double>> series{
      {"POWERSOF2", {}},
      {"1-2-5", {10, 20, 50}},
      {"R5", {10, 16, 25, 40, 63}},
      {"R10", {100, 125, 160, 200, 250, 315, 400, 500, 630, 800}},
      {"R20", {100, 112, 125, 140, 160, 180, 200, 224, 250, 280, 315, 355, 400, 450, 500, 560, 630,
               710, 800, 900}},
      {"R40", {100, 106, 112, 118, 125, 132, 140, 150, 160, 170, 180, 190, 200, 212, 224, 236, 250,
               265, 280, 300, 315, 355, 375, 400, 425, 450, 475, 500, 530, 560, 600, 630, 670, 710,
               750, 800, 850, 900, 950}},
      {"R80", {103, 109, 115, 122, 128, 136, 145, 155, 165, 175, 185, 195, 206, 218, 230, 243, 258,
               272, 290, 307, 325, 345, 365, 387, 412, 437, 462, 487, 515, 545, 575, 615, 650, 690,
               730, 775, 825, 875, 925, 975}},
      {"E6", {10, 15, 22, 33, 47, 68}},
      {"E12", {10, 12, 15, 18, 22, 27, 33, 39, 47, 56, 68, 82}},
      {"E24", {10, 11, 12, 13, 15, 16, 18, 20, 22, 24, 27, 30, 33, 36, 39, 43, 47, 51, 56, 62, 68,
               75, 82, 91}},
      {"E48", geometric_series(48)},
      {"E96", geometric_series(96)},
      {"E192", geometric_series(192)},
  };
  // clang-format on
  return series;
}

Value power_of_two(Value number, bool goes_up, Arena& arena) {
  int exponent = 0;
  const bool is_power = std::frexp(number.to_double(), &exponent) == 0.5;
  const double power = std::ldexp(1, goes_up ? exponent : exponent - (is_power ? 2 : 1));
  const std::optional<int64_t> whole = Value(power).to_exact_integer();
  const Value result = whole ? Value::integer(*whole) : power;
  return number.is(bson::Type::kDecimal) ? expr::decimal_value(expr::to_decimal(result), arena)
                                         : result;
}

}  // namespace

Granularity::Granularity(std::string_view name) {
  const auto known = all_series().find(name);
  if (known == all_series().end()) {
    fail(Code{40257}, "Unknown rounding granularity '{}'", name);
  }
  series_ = known->second;
}

Value Granularity::round(Value number, bool goes_up, Arena& arena) const {
  if (!number.is_number() || !(number.to_double() >= 0)) {
    fail(Code{40258}, "$bucketAuto with a granularity needs numbers that are not negative");
  }
  const double target = number.to_double();
  if (!std::isnormal(target)) {
    return number;
  }
  if (series_.empty()) {
    return power_of_two(number, goes_up, arena);
  }
  // Starts a decade short of the answer, and walks toward it.
  const auto size = static_cast<int>(series_.size());
  const int direction = goes_up ? 1 : -1;
  int decade = static_cast<int>(std::floor(std::log10(target / series_.front()))) - direction;
  for (;; decade += direction) {
    for (int step = 0; step < size; ++step) {
      const double member = series_[goes_up ? step : size - 1 - step] * std::pow(10, decade);
      if (goes_up ? member > target : member < target) {
        return number.is(bson::Type::kDecimal)
                   ? expr::decimal_value(expr::to_decimal(member), arena)
                   : member;
      }
    }
  }
}

}  // namespace sheaf::query
