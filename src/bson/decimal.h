#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sheaf::bson {

/// An IEEE 754 decimal128 in BSON's byte order.
struct Decimal {
  uint64_t low = 0;
  uint64_t high = 0x3040'0000'0000'0000;

  /// A finite decimal: its magnitude is `coefficient` times ten to the `exponent`.
  struct Parts {
    unsigned __int128 coefficient;
    int exponent;
  };

  enum class Inexact { kRefuse, kRound };

  /// Nothing if `text` is no number, is out of range, or needs rounding that `inexact` refuses.
  static std::optional<Decimal> parse(std::string_view text, Inexact inexact = Inexact::kRefuse);
  static Decimal from_integer(int64_t number);
  /// The nearest decimal of 34 digits.
  static Decimal from_double(double number);

  bool is_negative() const { return (high >> 63) != 0; }
  bool is_nan() const { return (high >> 58 & 0x1F) == 0x1F; }
  bool is_infinite() const { return (high >> 58 & 0x1F) == 0x1E; }
  bool is_zero() const { return !is_nan() && !is_infinite() && parts().coefficient == 0; }
  Parts parts() const;

  double to_double() const;
  /// The greatest double that is not above this number, and whether it is equal.
  std::pair<double, bool> floor_double() const;
  /// The same number as an integer, if there is one.
  std::optional<int64_t> to_exact_integer() const;
  std::string to_string() const;
};

/// Compares by numeric value; NaN is unordered.
std::partial_ordering compare(Decimal left, Decimal right);

}  // namespace sheaf::bson
