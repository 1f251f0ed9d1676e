#include <array>

#include "base/table.h"
#include "expr/accumulators/folds.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Value;

/// An accumulator as an expression: over its arguments, or over the items of a lone array.
template <typename Fold>
Value summarise(const Call& call) {
  Fold fold;
  if (call.size() == 1 && call[0].is_array()) {
    for (const auto& [index, item] : call[0].as_view()) {
      fold.add(item, call.collator());
    }
  } else {
    for (const Value value : call.values()) {
      fold.add(value, call.collator());
    }
  }
  return fold.result(call.arena());
}

std::any prepare_percentiles(const Call::Site& site) {
  const auto constant = [&](size_t index) {
    return site.arguments[index]->constant().value_or(Value::null());
  };
  return Percentiles(site.arguments.size() > 2 ? constant(2) : Value(), constant(1));
}

Value percentiles(const Call& call) {
  std::vector<double> numbers;
  for (const Value value :
       call[0].is_array() ? items_of(call[0].as_view()) : std::vector{call[0]}) {
    Percentiles::collect(value, numbers);
  }
  return call.prepared<Percentiles>()->of(numbers, call.arena());
}

using enum Arguments;
constexpr Signature kAny = Signature::at_least(0);
constexpr std::array kSummaryOperators{
    Operator{"$sum", kAny, kEvaluated, summarise<Total>},
    Operator{"$avg", kAny, kEvaluated, summarise<Mean>},
    Operator{"$min", kAny, kEvaluated, summarise<Least>},
    Operator{"$max", kAny, kEvaluated, summarise<Greatest>},
    Operator{"$stdDevPop", kAny, kEvaluated, summarise<PopulationDeviation>},
    Operator{"$stdDevSamp", kAny, kEvaluated, summarise<SampleDeviation>},
    Operator{"$mergeObjects", kAny, kEvaluated, summarise<MergedObjects>},
    Operator{"$median", Signature::named("input method"), kEvaluated, percentiles,
             prepare_percentiles},
    Operator{"$percentile", Signature::named("input method p"), kEvaluated, percentiles,
             prepare_percentiles},
};
static_assert(names_are_unique(kSummaryOperators));

}  // namespace

std::span<const Operator> summary_operators() {
  return kSummaryOperators;
}

}  // namespace sheaf::expr
