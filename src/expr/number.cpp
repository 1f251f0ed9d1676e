#include "expr/number.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "base/error.h"
#include "bson/intel_decimal.h"

namespace sheaf::expr {
namespace {

using bson::Decimal;
using bson::from_intel;
using bson::to_intel;
using bson::Type;
using bson::Value;

using DecimalOperation = BID_UINT128 (*)(BID_UINT128, BID_UINT128, _IDEC_round, _IDEC_flags*);

Decimal calculate(DecimalOperation operation, Decimal left, Decimal right,
                  _IDEC_round rounding = BID_ROUNDING_TO_NEAREST) {
  _IDEC_flags flags = 0;
  return from_intel(operation(to_intel(left), to_intel(right), rounding, &flags));
}

Value calculate(DecimalOperation operation, Value left, Value right, Arena& arena) {
  return decimal_value(calculate(operation, to_decimal(left), to_decimal(right)), arena);
}

bool has_decimal(Value left, Value right) {
  return left.is(Type::kDecimal) || right.is(Type::kDecimal);
}

Decimal power_of_ten(int exponent) {
  constexpr int kExponentBias = 6176;
  return {1, static_cast<uint64_t>(exponent + kExponentBias) << 49};
}

/// Rounds to the given exponent, or as near to it as 34 digits allow.
Decimal quantize(Decimal number, int exponent, Rounding rounding) {
  static constexpr std::array<_IDEC_round, 5> kModes{BID_ROUNDING_TO_NEAREST,
                                                     BID_ROUNDING_TIES_AWAY, BID_ROUNDING_TO_ZERO,
                                                     BID_ROUNDING_DOWN, BID_ROUNDING_UP};
  if (number.is_nan() || number.is_infinite()) {
    return number;
  }
  const _IDEC_round mode = kModes[static_cast<size_t>(rounding)];
  const Decimal rounded = calculate(bid128_quantize, number, power_of_ten(exponent), mode);
  if (!rounded.is_nan()) {
    return rounded;
  }
  const Decimal zero{0, power_of_ten(exponent).high};
  return calculate(bid128_add, number, zero);
}

double round_double(double number, Rounding rounding) {
  switch (rounding) {
    case Rounding::kHalfToEven:
      return std::nearbyint(number);
    case Rounding::kHalfAway:
      return std::round(number);
    case Rounding::kTowardZero:
      return std::trunc(number);
    case Rounding::kDown:
      return std::floor(number);
    case Rounding::kUp:
      break;
  }
  return std::ceil(number);
}

/// The wider type's result. `exact` reports overflow, as the compiler's built-ins do.
template <typename Exact, typename Approximate>
Value widen(Value left, Value right, Exact exact, Approximate approximate, DecimalOperation decimal,
            Arena& arena) {
  int64_t result = 0;
  if (left.is_integer() && right.is_integer() &&
      !exact(left.as_integer(), right.as_integer(), &result)) {
    return integer_of_type(result, std::max(left.type(), right.type()));
  }
  if (has_decimal(left, right)) {
    return calculate(decimal, left, right, arena);
  }
  return approximate(left.to_double(), right.to_double());
}

}  // namespace

Type wider_type(Type one, Type other) {
  const Type greater = std::max(one, other);
  const bool has_double = one == Type::kDouble || other == Type::kDouble;
  return has_double && greater != Type::kDecimal ? Type::kDouble : greater;
}

Decimal to_decimal(Value number) {
  if (number.is_integer()) {
    return Decimal::from_integer(number.as_integer());
  }
  if (number.is(Type::kDecimal)) {
    return number.as_decimal();
  }
  const double binary = number.as_double();
  if (binary == 0 || !std::isfinite(binary)) {
    return Decimal::from_double(binary);
  }
  return *Decimal::parse(fmt::format("{:.14e}", binary));
}

Value decimal_value(Decimal number, Arena& arena) {
  return Value(number).copy_to(arena);
}

std::optional<int64_t> to_integer(Value number, Rounding rounding) {
  if (number.is(Type::kDouble)) {
    return Value(round_double(number.as_double(), rounding)).to_exact_integer();
  }
  if (number.is(Type::kDecimal)) {
    return quantize(number.as_decimal(), 0, rounding).to_exact_integer();
  }
  return number.as_integer();
}

Value round_to_places(Value number, int places, Rounding rounding, Arena& arena) {
  if (number.is(Type::kDecimal)) {
    return decimal_value(quantize(number.as_decimal(), -places, rounding), arena);
  }
  if (number.is(Type::kDouble)) {
    const double binary = number.as_double();
    return places == 0 ? round_double(binary, rounding)
                       : quantize(Decimal::from_double(binary), -places, rounding).to_double();
  }
  if (places >= 0) {
    return number;
  }
  const auto rounded = quantize(to_decimal(number), -places, rounding).to_exact_integer();
  if (!rounded) {
    fail(Code{51080}, "{} rounds to more than a long can hold", number.as_integer());
  }
  return integer_of_type(*rounded, number.type());
}

Value add(Value left, Value right, Arena& arena) {
  const auto exact = [](int64_t one, int64_t other, int64_t* result) {
    return __builtin_add_overflow(one, other, result);
  };
  return widen(left, right, exact, std::plus(), bid128_add, arena);
}

Value subtract(Value left, Value right, Arena& arena) {
  const auto exact = [](int64_t one, int64_t other, int64_t* result) {
    return __builtin_sub_overflow(one, other, result);
  };
  return widen(left, right, exact, std::minus(), bid128_sub, arena);
}

Value multiply(Value left, Value right, Arena& arena) {
  const auto exact = [](int64_t one, int64_t other, int64_t* result) {
    return __builtin_mul_overflow(one, other, result);
  };
  return widen(left, right, exact, std::multiplies(), bid128_mul, arena);
}

Value divide(Value left, Value right, Arena& arena) {
  if (has_decimal(left, right)) {
    return calculate(bid128_div, left, right, arena);
  }
  return left.to_double() / right.to_double();
}

Value remainder(Value left, Value right, Arena& arena) {
  const auto exact = [](int64_t one, int64_t other, int64_t* result) {
    *result = other == -1 ? 0 : one % other;
    return false;
  };
  const auto decimal = [](BID_UINT128 one, BID_UINT128 other, _IDEC_round, _IDEC_flags* flags) {
    return bid128_fmod(one, other, flags);
  };
  return widen(left, right, exact, fmod, decimal, arena);
}

// Knuth's two-sum finds what an addition rounded away; the second step keeps `low` small.
void Sum::DoubleDouble::add(double number) {
  const double sum = high + number;
  if (!std::isfinite(sum)) {
    *this = {sum, 0};
    return;
  }
  const double taken = sum - high;
  const double error = (high - (sum - taken)) + (number - taken) + low;
  high = sum + error;
  low = std::isfinite(high) ? error - (high - sum) : 0;
}

void Sum::add_wide(Value value) {
  if (value.is(Type::kDouble)) {
    doubles_.add(value.as_double());
  } else if (value.is_integer()) {
    integers_ += value.as_integer();
  } else if (value.is(Type::kDecimal)) {
    decimals_ = calculate(bid128_add, decimals_, value.as_decimal());
  } else {
    return;
  }
  widest_ = wider_type(widest_, value.type());
  ++count_;
}

void Sum::merge(const Sum& other) {
  integers_ += other.integers_;
  doubles_.add(other.doubles_.high);
  doubles_.add(other.doubles_.low);
  if (other.widest_ == Type::kDecimal) {
    decimals_ = calculate(bid128_add, decimals_, other.decimals_);
  }
  count_ += other.count_;
  widest_ = wider_type(widest_, other.widest_);
}

Sum::DoubleDouble Sum::binary_total() const {
  DoubleDouble total = doubles_;
  const auto leading = static_cast<double>(integers_);
  total.add(leading);
  total.add(static_cast<double>(integers_ - static_cast<__int128>(leading)));
  return total;
}

Value Sum::total(Arena& arena) const {
  const auto narrow = static_cast<int64_t>(integers_);
  if ((widest_ == Type::kInt32 || widest_ == Type::kInt64) && narrow == integers_) {
    return integer_of_type(narrow, widest_);
  }
  const auto [high, low] = binary_total();
  if (widest_ != Type::kDecimal) {
    return high;
  }
  const Decimal binary =
      calculate(bid128_add, Decimal::from_double(high), Decimal::from_double(low));
  return decimal_value(calculate(bid128_add, decimals_, binary), arena);
}

Value Sum::mean(Arena& arena) const {
  return count_ == 0 ? Value::null() : divide(total(arena), count_, arena);
}

void Deviation::add(Value value) {
  if (value.is_number()) {
    const double number = value.to_double();
    const double distance = number - mean_;
    count_ += 1;
    mean_ += distance / count_;
    squares_ += distance * (number - mean_);
  }
}

void Deviation::merge(const Deviation& other) {
  if (other.count_ == 0) {
    return;
  }
  const double share = other.count_ / (count_ + other.count_);
  const double distance = other.mean_ - mean_;
  squares_ += other.squares_ + count_ * share * distance * distance;
  mean_ += distance * share;
  count_ += other.count_;
}

Value Deviation::over(double degrees_of_freedom) const {
  return degrees_of_freedom > 0 ? Value(std::sqrt(squares_ / degrees_of_freedom)) : Value::null();
}

Value percentile(std::span<double> numbers, double fraction) {
  if (numbers.empty()) {
    return Value::null();
  }
  const double rank = std::ceil(fraction * static_cast<double>(numbers.size()));
  const auto chosen = numbers.begin() + static_cast<std::ptrdiff_t>(std::max(rank, 1.0)) - 1;
  std::ranges::nth_element(numbers, chosen);
  return *chosen;
}

double random_fraction() {
  thread_local std::mt19937_64 generator{std::random_device()()};
  return static_cast<double>(generator() >> 11) * 0x1p-53;
}

}  // namespace sheaf::expr
