#include <array>
#include <cmath>
#include <numbers>

#include "base/table.h"
#include "bson/intel_decimal.h"
#include "expr/number.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Type;
using bson::Value;

using UnaryDecimal = BID_UINT128 (*)(BID_UINT128, _IDEC_round, _IDEC_flags*);

/// The numbers that a function is defined for. NaN always passes.
struct Domain {
  std::string_view description;
  bool (*holds)(Value);
};

bool is_at_least(Value number, double least) {
  return bson::compare(number, least) >= 0;
}

constexpr Domain kAll{"a number", [](Value /*number*/) { return true; }};
constexpr Domain kFinite{"a finite number", [](Value number) {
                           return !is_at_least(number, HUGE_VAL) && !bson::equal(number, -HUGE_VAL);
                         }};
constexpr Domain kPositive{"a positive number",
                           [](Value number) { return bson::compare(number, 0) > 0; }};
constexpr Domain kFromZero{"a number from 0 up",
                           [](Value number) { return is_at_least(number, 0); }};
constexpr Domain kFromOne{"a number from 1 up",
                          [](Value number) { return is_at_least(number, 1); }};
constexpr Domain kUnit{"a number from -1 to 1", [](Value number) {
                         return is_at_least(number, -1) && bson::compare(number, 1) <= 0;
                       }};

Value argument(const Call& call, size_t index, const Domain& domain) {
  const Value number = call.number(index, 28765);
  return call.require(number.is_nan() || domain.holds(number), number, domain.description, 50989);
}

template <typename Function, typename... Values>
Value in_decimal(Function function, Arena& arena, Values... numbers) {
  _IDEC_flags flags = 0;
  return decimal_value(bson::from_intel(function(bson::to_intel(to_decimal(numbers))...,
                                                 BID_ROUNDING_TO_NEAREST, &flags)),
                       arena);
}

template <double (*binary)(double), UnaryDecimal decimal, const Domain& domain = kAll>
Value unary(const Call& call) {
  const Value number = argument(call, 0, domain);
  // The logarithm of a decimal NaN is a double.
  const bool is_decimal = number.is(Type::kDecimal) && !(&domain == &kPositive && number.is_nan());
  return is_decimal ? in_decimal(decimal, call.arena(), number) : binary(number.to_double());
}

bool has_decimal(const Call& call) {
  return call[0].is(Type::kDecimal) || call[1].is(Type::kDecimal);
}

Value angle(const Call& call) {
  const Value rise = argument(call, 0, kAll);
  const Value run = argument(call, 1, kAll);
  return has_decimal(call) ? in_decimal(bid128_atan2, call.arena(), rise, run)
                           : std::atan2(rise.to_double(), run.to_double());
}

Value logarithm(const Call& call) {
  const Value number = argument(call, 0, kPositive);
  const Value base = argument(call, 1, kPositive);
  call.require(!bson::equal(base, 1), base, "a base other than 1", 28759);
  if (!has_decimal(call) || number.is_nan() || base.is_nan()) {
    return std::log(number.to_double()) / std::log(base.to_double());
  }
  Arena& arena = call.arena();
  return divide(in_decimal(bid128_log, arena, number), in_decimal(bid128_log, arena, base), arena);
}

/// Nothing where the result is a fraction or overflows.
std::optional<int64_t> whole_power(int64_t base, int64_t exponent) {
  if (base >= -1 && base <= 1) {
    return exponent == 0 ? 1 : (exponent % 2 == 0 ? base * base : base);
  }
  int64_t result = 1;
  for (; exponent > 0; --exponent) {
    if (__builtin_mul_overflow(result, base, &result)) {
      return std::nullopt;
    }
  }
  return exponent == 0 ? std::optional(result) : std::nullopt;
}

/// Always of 34 digits, which adding the zero with the least exponent brings about.
Value decimal_power(Value base, Value exponent, Arena& arena) {
  const Value result = bson::equal(base, 10)  ? in_decimal(bid128_exp10, arena, exponent)
                       : bson::equal(base, 2) ? in_decimal(bid128_exp2, arena, exponent)
                                              : in_decimal(bid128_pow, arena, base, exponent);
  return add(result, bson::Decimal{0, 0}, arena);
}

Value power(const Call& call) {
  const Value base = argument(call, 0, kAll);
  const Value exponent = argument(call, 1, kAll);
  if (base.to_double() == 0 && exponent.to_double() < 0) {
    fail(Code{28764}, "$pow cannot take a base of 0 and a negative exponent");
  }
  if (has_decimal(call)) {
    return decimal_power(base, exponent, call.arena());
  }
  if (base.is_integer() && exponent.is_integer()) {
    if (const auto whole = whole_power(base.as_integer(), exponent.as_integer())) {
      return integer_of_type(*whole, wider_type(base.type(), exponent.type()));
    }
  }
  return std::pow(base.to_double(), exponent.to_double());
}

template <bool to_radians>
Value convert_angle(const Call& call) {
  const Value number = argument(call, 0, kAll);
  if (!number.is(Type::kDecimal)) {
    return number.to_double() * (to_radians ? std::numbers::pi / 180 : 180 / std::numbers::pi);
  }
  static const bson::Decimal factor = *bson::Decimal::parse(
      to_radians ? "0.01745329251994329576923690768488613" : "57.29577951308232087679815481410517");
  return multiply(number, factor, call.arena());
}

Value sigmoid(const Call& call) {
  Arena& arena = call.arena();
  const Value opposite = multiply(-1, argument(call, 0, kAll), arena);
  const Value growth = opposite.is(Type::kDecimal) ? in_decimal(bid128_exp, arena, opposite)
                                                   : std::exp(opposite.to_double());
  return divide(1, add(1, growth, arena), arena);
}

using enum Arguments;
constexpr Signature kOneNumber = Signature::exactly(1);
constexpr std::array kTranscendentalOperators{
    Operator{"$sqrt", kOneNumber, kNullGivesNull, unary<std::sqrt, bid128_sqrt, kFromZero>},
    Operator{"$exp", kOneNumber, kNullGivesNull, unary<std::exp, bid128_exp>},
    Operator{"$ln", kOneNumber, kNullGivesNull, unary<std::log, bid128_log, kPositive>},
    Operator{"$log10", kOneNumber, kNullGivesNull, unary<std::log10, bid128_log10, kPositive>},
    Operator{"$sin", kOneNumber, kNullGivesNull, unary<std::sin, bid128_sin, kFinite>},
    Operator{"$cos", kOneNumber, kNullGivesNull, unary<std::cos, bid128_cos, kFinite>},
    Operator{"$tan", kOneNumber, kNullGivesNull, unary<std::tan, bid128_tan, kFinite>},
    Operator{"$asin", kOneNumber, kNullGivesNull, unary<std::asin, bid128_asin, kUnit>},
    Operator{"$acos", kOneNumber, kNullGivesNull, unary<std::acos, bid128_acos, kUnit>},
    Operator{"$atan", kOneNumber, kNullGivesNull, unary<std::atan, bid128_atan>},
    Operator{"$sinh", kOneNumber, kNullGivesNull, unary<std::sinh, bid128_sinh>},
    Operator{"$cosh", kOneNumber, kNullGivesNull, unary<std::cosh, bid128_cosh>},
    Operator{"$tanh", kOneNumber, kNullGivesNull, unary<std::tanh, bid128_tanh>},
    Operator{"$asinh", kOneNumber, kNullGivesNull, unary<std::asinh, bid128_asinh>},
    Operator{"$acosh", kOneNumber, kNullGivesNull, unary<std::acosh, bid128_acosh, kFromOne>},
    Operator{"$atanh", kOneNumber, kNullGivesNull, unary<std::atanh, bid128_atanh, kUnit>},
    Operator{"$degreesToRadians", kOneNumber, kNullGivesNull, convert_angle<true>},
    Operator{"$radiansToDegrees", kOneNumber, kNullGivesNull, convert_angle<false>},
    Operator{"$sigmoid", kOneNumber, kNullGivesNull, sigmoid},
    Operator{"$atan2", Signature::exactly(2), kNullGivesNull, angle},
    Operator{"$log", Signature::exactly(2), kNullGivesNull, logarithm},
    Operator{"$pow", Signature::exactly(2), kNullGivesNull, power},
};
static_assert(names_are_unique(kTranscendentalOperators));

}  // namespace

std::span<const Operator> transcendental_operators() {
  return kTranscendentalOperators;
}

}  // namespace sheaf::expr
