#include <array>
#include <functional>

#include "base/table.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Value;

template <typename Relation>
Value relation(const Call& call) {
  const auto order = bson::compare(call[0], call[1], call.collator());
  return Relation()(order < 0 ? -1 : static_cast<int>(order > 0), 0);
}

Value three_way(const Call& call) {
  const auto order = bson::compare(call[0], call[1], call.collator());
  return order < 0 ? -1 : static_cast<int>(order > 0);
}

/// `$and` and `$or`: the first argument whose truth is `deciding` is the last one evaluated.
template <bool deciding>
Value short_circuit(const Call& call) {
  for (size_t index = 0; index < call.size(); ++index) {
    if (call.evaluate(index).is_truthy() == deciding) {
      return deciding;
    }
  }
  return !deciding;
}

Value negate(const Call& call) {
  return !call[0].is_truthy();
}

Value choose(const Call& call) {
  return call.evaluate(call.evaluate(0).is_truthy() ? 1 : 2);
}

Value first_not_null(const Call& call) {
  for (size_t index = 0; index + 1 < call.size(); ++index) {
    if (const Value value = call.evaluate(index); !value.is_nullish()) {
      return value;
    }
  }
  return call.evaluate(call.size() - 1);
}

using enum Arguments;
constexpr std::array kLogicOperators{
    Operator{"$eq", Signature::exactly(2), kEvaluated, relation<std::equal_to<>>},
    Operator{"$ne", Signature::exactly(2), kEvaluated, relation<std::not_equal_to<>>},
    Operator{"$lt", Signature::exactly(2), kEvaluated, relation<std::less<>>},
    Operator{"$lte", Signature::exactly(2), kEvaluated, relation<std::less_equal<>>},
    Operator{"$gt", Signature::exactly(2), kEvaluated, relation<std::greater<>>},
    Operator{"$gte", Signature::exactly(2), kEvaluated, relation<std::greater_equal<>>},
    Operator{"$cmp", Signature::exactly(2), kEvaluated, three_way},
    Operator{"$and", Signature::at_least(0), kOnDemand, short_circuit<false>},
    Operator{"$or", Signature::at_least(0), kOnDemand, short_circuit<true>},
    Operator{"$not", Signature::exactly(1), kEvaluated, negate},
    Operator{"$cond", Signature::named_or_listed("if then else", 3), kOnDemand, choose},
    Operator{"$ifNull", Signature::at_least(2), kOnDemand, first_not_null},
};
static_assert(names_are_unique(kLogicOperators));

}  // namespace

std::span<const Operator> logic_operators() {
  return kLogicOperators;
}

}  // namespace sheaf::expr
