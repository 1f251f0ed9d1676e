#pragma once

#include <optional>
#include <span>

#include "bson/view.h"

/// Arithmetic on BSON numbers. Every Value argument must be a number.
namespace sheaf::expr {

/// The wider of two number types, in the order int32, int64, double, decimal.
bson::Type wider_type(bson::Type one, bson::Type other);

/// A double keeps 15 digits, all that it is sure to have been written with.
bson::Decimal to_decimal(bson::Value number);
bson::Value decimal_value(bson::Decimal number, Arena& arena);

/// `number` as an int32 if `widest` is that type and it fits, and else as an int64.
inline bson::Value integer_of_type(int64_t number, bson::Type widest) {
  return widest == bson::Type::kInt32 ? bson::Value::integer(number) : bson::Value(number);
}

enum class Rounding { kHalfToEven, kHalfAway, kTowardZero, kDown, kUp };

/// Nothing for NaN and for what an int64 cannot hold.
std::optional<int64_t> to_integer(bson::Value number, Rounding rounding);

/// Rounds to a number of decimal places, which may be negative, and keeps the type where it can.
bson::Value round_to_places(bson::Value number, int places, Rounding rounding, Arena& arena);

/// These give the wider type. An int32 overflows into an int64, and that into a double.
bson::Value add(bson::Value left, bson::Value right, Arena& arena);
bson::Value subtract(bson::Value left, bson::Value right, Arena& arena);
bson::Value multiply(bson::Value left, bson::Value right, Arena& arena);
/// A decimal if either is one, and else a double.
bson::Value divide(bson::Value left, bson::Value right, Arena& arena);
/// Has the sign of `left`. `right` is not zero.
bson::Value remainder(bson::Value left, bson::Value right, Arena& arena);

/// A running total. Integers are exact and doubles have 106 bits, so grouping does not show.
class Sum {
 public:
  /// Ignores what is no number.
  void add(bson::Value value) {
    if (value.is(bson::Type::kInt32)) {
      integers_ += value.as_integer();
      ++count_;
    } else {
      add_wide(value);
    }
  }
  void merge(const Sum& other);

  /// Of the widest type added, or wider where the total needs it.
  bson::Value total(Arena& arena) const;
  /// Null if no number was added.
  bson::Value mean(Arena& arena) const;

 private:
  /// The unevaluated sum of two doubles, of which `low` holds what `high` rounded away.
  struct DoubleDouble {
    double high = 0;
    double low = 0;

    void add(double number);
  };

  void add_wide(bson::Value value);
  DoubleDouble binary_total() const;

  __int128 integers_ = 0;
  DoubleDouble doubles_;
  bson::Decimal decimals_;
  int64_t count_ = 0;
  bson::Type widest_ = bson::Type::kInt32;
};

/// A running standard deviation, by Welford's method.
class Deviation {
 public:
  /// Ignores what is no number.
  void add(bson::Value value);
  void merge(const Deviation& other);

  /// Each is null where there are too few numbers.
  bson::Value of_population() const { return over(count_); }
  bson::Value of_sample() const { return over(count_ - 1); }

 private:
  bson::Value over(double degrees_of_freedom) const;

  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// The least of `numbers` that `fraction` of them do not exceed; null for none. Reorders them.
bson::Value percentile(std::span<double> numbers, double fraction);

/// A uniform number from 0 up to but not including 1. Thread-safe, and not for secrets.
double random_fraction();

}  // namespace sheaf::expr
