#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "base/table.h"
#include "expr/number.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Type;
using bson::Value;

constexpr int kNotNumeric = std::to_underlying(Code::kTypeMismatch);

/// `date` moved by a number of milliseconds, in a `direction` of 1 or -1.
Value shifted_date(Value date, Value number, int direction) {
  const std::optional<int64_t> distance =
      to_integer(number, number.is(Type::kDecimal) ? Rounding::kHalfToEven : Rounding::kHalfAway);
  const __int128 result = date.as_date() + __int128{distance.value_or(0)} * direction;
  if (!distance || result != static_cast<int64_t>(result)) {
    fail(Code::kOverflow, "the result lies outside the range of dates");
  }
  return Value::date(static_cast<int64_t>(result));
}

/// A result that overflowed an int32 on the way is one again if it fits and every argument was.
Value narrowed(Value result, const Call& call) {
  const auto is_int32 = [](Value value) { return value.is(Type::kInt32); };
  return result.is(Type::kInt64) && std::ranges::all_of(call.values(), is_int32)
             ? Value::integer(result.as_integer())
             : result;
}

Value sum(const Call& call) {
  Value total = 0;
  for (const Value value : call.values()) {
    if (value.is_nullish()) {
      return Value::null();
    }
    if (value.is_date() && !total.is_date()) {
      total = shifted_date(value, total, 1);
      continue;
    }
    call.require(value.is_number(), value, "numbers and at most one date", kNotNumeric);
    total = total.is_date() ? shifted_date(total, value, 1) : add(total, value, call.arena());
  }
  return narrowed(total, call);
}

Value product(const Call& call) {
  Value total = 1;
  for (size_t index = 0; index < call.size(); ++index) {
    if (call[index].is_nullish()) {
      return Value::null();
    }
    total = multiply(total, call.number(index, kNotNumeric), call.arena());
  }
  return narrowed(total, call);
}

Value difference(const Call& call) {
  if (!call[0].is_date()) {
    return subtract(call.number(0, kNotNumeric), call.number(1, kNotNumeric), call.arena());
  }
  if (!call[1].is_date()) {
    return shifted_date(call[0], call.number(1, kNotNumeric), -1);
  }
  return shifted_date(call[0], call[1].as_date(), -1).as_date();
}

Value divisor(const Call& call, int code) {
  call.number(0, kNotNumeric);
  return call.require(call.number(1, kNotNumeric).is_truthy(), call[1], "a divisor other than zero",
                      code);
}

Value quotient(const Call& call) {
  return divide(call[0], divisor(call, std::to_underlying(Code::kBadValue)), call.arena());
}

Value modulo(const Call& call) {
  return remainder(call[0], divisor(call, 16610), call.arena());
}

Value absolute(const Call& call) {
  const Value number = call.number(0, 28765);
  if (number.is(Type::kDecimal)) {
    const auto [low, high] = number.as_decimal();
    return decimal_value({low, high & INT64_MAX}, call.arena());
  }
  if (number.is(Type::kDouble)) {
    return std::abs(number.as_double());
  }
  call.require(number.as_integer() != INT64_MIN, number, "a number above the least long", 28680);
  return integer_of_type(std::abs(number.as_integer()), number.type());
}

template <Rounding rounding>
Value rounded(const Call& call) {
  const Value number = call.number(0, 51081);
  const int64_t places = call.has(1) ? call.integer(1, 51083, -20, 100) : 0;
  return round_to_places(number, static_cast<int>(places), rounding, call.arena());
}

template <typename Operation, int identity>
Value bitwise(const Call& call) {
  Value result = identity;
  for (const Value value : call.values()) {
    if (value.is_nullish()) {
      return Value::null();
    }
    call.require(value.is_integer(), value, "an int or a long", kNotNumeric);
    result = integer_of_type(Operation()(result.as_integer(), value.as_integer()),
                             wider_type(result.type(), value.type()));
  }
  return result;
}

Value complement(const Call& call) {
  call.require(call[0].is_integer(), call[0], "an int or a long", kNotNumeric);
  return integer_of_type(~call[0].as_integer(), call[0].type());
}

Value random(const Call& /*call*/) {
  return random_fraction();
}

using enum Arguments;
constexpr std::array kArithmeticOperators{
    Operator{"$add", Signature::at_least(0), kUpToNull, sum},
    Operator{"$subtract", Signature::exactly(2), kNullGivesNull, difference},
    Operator{"$multiply", Signature::at_least(0), kUpToNull, product},
    Operator{"$divide", Signature::exactly(2), kNullGivesNull, quotient},
    Operator{"$mod", Signature::exactly(2), kNullGivesNull, modulo},
    Operator{"$abs", Signature::exactly(1), kNullGivesNull, absolute},
    Operator{"$ceil", Signature::exactly(1), kNullGivesNull, rounded<Rounding::kUp>},
    Operator{"$floor", Signature::exactly(1), kNullGivesNull, rounded<Rounding::kDown>},
    Operator{"$round", Signature::between(1, 2), kNullGivesNull, rounded<Rounding::kHalfToEven>},
    Operator{"$trunc", Signature::between(1, 2), kNullGivesNull, rounded<Rounding::kTowardZero>},
    Operator{"$bitAnd", Signature::at_least(0), kUpToNull, bitwise<std::bit_and<>, -1>},
    Operator{"$bitOr", Signature::at_least(0), kUpToNull, bitwise<std::bit_or<>, 0>},
    Operator{"$bitXor", Signature::at_least(0), kUpToNull, bitwise<std::bit_xor<>, 0>},
    Operator{"$bitNot", Signature::exactly(1), kNullGivesNull, complement},
    Operator{"$rand", Signature::exactly(0), kVolatile, random},
};
static_assert(names_are_unique(kArithmeticOperators));

}  // namespace

std::span<const Operator> arithmetic_operators() {
  return kArithmeticOperators;
}

}  // namespace sheaf::expr
