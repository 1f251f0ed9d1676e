#include <algorithm>
#include <array>
#include <set>

#include "base/table.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Value;
using ValueSet = std::set<Value, bson::Less>;

ValueSet set_argument(const Call& call, size_t argument) {
  ValueSet items(bson::Less{call.collator()});
  for (const auto& [index, item] : call.array(argument, 17043)) {
    items.insert(item);
  }
  return items;
}

template <bool is_union>
Value combine(const Call& call) {
  ValueSet result(bson::Less{call.collator()});
  for (size_t index = 0; index < call.size(); ++index) {
    if (call[index].is_nullish()) {
      return Value::null();
    }
    ValueSet items = set_argument(call, index);
    if (is_union || index == 0) {
      result.merge(items);
    } else {
      std::erase_if(result, [&](Value item) { return !items.contains(item); });
    }
  }
  return bson::array_of(result, call.arena());
}

Value set_difference(const Call& call) {
  ValueSet seen = set_argument(call, 1);
  bson::Builder result;
  for (const auto& [index, item] : call.array(0, 17048)) {
    if (seen.insert(item).second) {
      result.push(item);
    }
  }
  return call.array_from(result);
}

bool includes(const ValueSet& whole, const ValueSet& part) {
  return std::ranges::includes(whole, part, whole.key_comp());
}

Value are_equal(const Call& call) {
  const ValueSet first = set_argument(call, 0);
  for (size_t index = 1; index < call.size(); ++index) {
    const ValueSet other = set_argument(call, index);
    if (other.size() != first.size() || !includes(first, other)) {
      return false;
    }
  }
  return true;
}

Value is_subset(const Call& call) {
  return includes(set_argument(call, 1), set_argument(call, 0));
}

bool is_true(bson::Field item) {
  return item.value.is_truthy();
}

Value all_true(const Call& call) {
  return std::ranges::all_of(call.array(0, 17040), is_true);
}

Value any_true(const Call& call) {
  return std::ranges::any_of(call.array(0, 17041), is_true);
}

using enum Arguments;
constexpr std::array kSetOperators{
    Operator{"$setUnion", Signature::at_least(0), kUpToNull, combine<true>},
    Operator{"$setIntersection", Signature::at_least(0), kUpToNull, combine<false>},
    Operator{"$setDifference", Signature::exactly(2), kNullGivesNull, set_difference},
    Operator{"$setEquals", Signature::at_least(2), kEvaluated, are_equal},
    Operator{"$setIsSubset", Signature::exactly(2), kEvaluated, is_subset},
    Operator{"$allElementsTrue", Signature::exactly(1), kEvaluated, all_true},
    Operator{"$anyElementTrue", Signature::exactly(1), kEvaluated, any_true},
};
static_assert(names_are_unique(kSetOperators));

}  // namespace

std::span<const Operator> set_operators() {
  return kSetOperators;
}

}  // namespace sheaf::expr
