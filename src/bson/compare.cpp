#include "bson/compare.h"

#include <cmath>
#include <tuple>

namespace sheaf::bson {
namespace {

Decimal exact_decimal(Value number) {
  return number.is_integer() ? Decimal::from_integer(number.as_integer()) : number.as_decimal();
}

std::weak_ordering compare_numbers(Value left, Value right) {
  const auto [left_floor, left_exact] = floor_double(left);
  const auto [right_floor, right_exact] = floor_double(right);
  if (std::isnan(left_floor) || std::isnan(right_floor)) {
    return !std::isnan(left_floor) <=> !std::isnan(right_floor);
  }
  if (left_floor != right_floor) {
    return left_floor < right_floor ? std::weak_ordering::less : std::weak_ordering::greater;
  }
  if (left_exact || right_exact) {
    return !left_exact <=> !right_exact;
  }
  // Both lie between the same two doubles, so each is an int64 or a decimal.
  const std::partial_ordering order = compare(exact_decimal(left), exact_decimal(right));
  return (order > 0) <=> (order < 0);
}

std::weak_ordering compare_fields(View left, View right, bool named, const Collator* collator) {
  View::Iterator first = left.begin();
  View::Iterator second = right.begin();
  for (; first != View::end() && second != View::end(); ++first, ++second) {
    const Field one = *first;
    const Field other = *second;
    std::weak_ordering order = one.value.rank() <=> other.value.rank();
    if (order == 0 && named) {
      order = one.name <=> other.name;
    }
    if (order == 0) {
      order = compare(one.value, other.value, collator);
    }
    if (order != 0) {
      return order;
    }
  }
  return (first != View::end()) <=> (second != View::end());
}

std::weak_ordering compare_code_with_scope(Value left, Value right) {
  const auto [left_code, left_scope] = left.as_code_with_scope();
  const auto [right_code, right_scope] = right.as_code_with_scope();
  return left_code != right_code ? left_code <=> right_code : compare(left_scope, right_scope);
}

}  // namespace

bool same_collation(const Collator* left, const Collator* right) {
  if (left == nullptr || right == nullptr) {
    return left == right;
  }
  return left->specification().bytes() == right->specification().bytes();
}

std::pair<double, bool> floor_double(Value number) {
  if (number.is(Type::kDouble)) {
    return {number.as_double(), true};
  }
  if (number.is(Type::kDecimal)) {
    return number.as_decimal().floor_double();
  }
  const int64_t integer = number.as_integer();
  const auto nearest = static_cast<double>(integer);
  if (nearest >= 0x1p63 || static_cast<int64_t>(nearest) > integer) {
    return {std::nextafter(nearest, -INFINITY), false};
  }
  return {nearest, static_cast<int64_t>(nearest) == integer};
}

std::weak_ordering compare_any(Value left, Value right, const Collator* collator) {
  if (left.rank() != right.rank()) {
    return left.rank() <=> right.rank();
  }
  switch (left.rank()) {
    case Rank::kNumber:
      return compare_numbers(left, right);
    case Rank::kString:
      return collator != nullptr ? collator->compare(left.as_string(), right.as_string())
                                 : left.as_string() <=> right.as_string();
    case Rank::kDocument:
    case Rank::kArray:
      return compare_fields(left.as_view(), right.as_view(), left.is_document(), collator);
    case Rank::kBinary:
    case Rank::kDbPointer:
      return std::tuple(left.bytes().size(), left.bytes()) <=>
             std::tuple(right.bytes().size(), right.bytes());
    case Rank::kObjectId:
    case Rank::kRegex:
    case Rank::kCode:
      return left.bytes() <=> right.bytes();
    case Rank::kBool:
      return left.as_bool() <=> right.as_bool();
    case Rank::kDate:
      return left.as_date() <=> right.as_date();
    case Rank::kTimestamp:
      return left.as_timestamp() <=> right.as_timestamp();
    case Rank::kCodeWithScope:
      return compare_code_with_scope(left, right);
    default:
      return std::weak_ordering::equivalent;
  }
}

}  // namespace sheaf::bson
