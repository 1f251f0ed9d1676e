#include <algorithm>
#include <array>
#include <ranges>

#include "base/limits.h"
#include "base/table.h"
#include "expr/operator.h"
#include "expr/sort_order.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

Value size(const Call& call) {
  return Value::integer(static_cast<int64_t>(call.array(0, 17124).count()));
}

Value is_array(const Call& call) {
  return call[0].is_array();
}

/// A negative position counts from the end.
Value item_at(View array, int64_t position) {
  position += position < 0 ? static_cast<int64_t>(array.count()) : 0;
  return position < 0 ? Value() : array.at(position);
}

Value element(const Call& call) {
  const View array = call.array(0, 28689);
  return item_at(array, call.integer(1, 28691));
}

template <int position>
Value end_item(const Call& call) {
  return item_at(call.array(0, 28689), position);
}

Value contains(const Call& call) {
  return std::ranges::any_of(call.array(1, 40081), [&](bson::Field item) {
    return bson::equal(call[0], item.value, call.collator());
  });
}

Value index_of(const Call& call) {
  if (call[0].is_nullish()) {
    return Value::null();
  }
  const View array = call.array(0, 40090);
  const int64_t start = call.has(2) ? call.integer(2, 40097, 0) : 0;
  const int64_t end = call.has(3) ? call.integer(3, 40097, 0) : INT32_MAX;
  int32_t position = 0;
  for (const auto& [index, item] : array) {
    if (position >= start && position < end && bson::equal(item, call[1], call.collator())) {
      return position;
    }
    ++position;
  }
  return -1;
}

Value concatenate(const Call& call) {
  Builder items;
  for (size_t argument = 0; argument < call.size(); ++argument) {
    if (call[argument].is_nullish()) {
      return Value::null();
    }
    for (const auto& [index, item] : call.array(argument, 28664)) {
      items.push(item);
    }
  }
  return call.array_from(items);
}

Value reverse(const Call& call) {
  const std::vector<Value> items = items_of(call.array(0, 34435));
  return bson::array_of(items | std::views::reverse, call.arena());
}

/// The first `count` of `items`, or for a negative count the last.
Value some_of(std::span<const Value> items, int64_t count, Arena& arena) {
  const size_t kept = std::min<size_t>(std::abs(count), items.size());
  return bson::array_of(count < 0 ? items.last(kept) : items.first(kept), arena);
}

Value slice(const Call& call) {
  const std::vector<Value> items = items_of(call.array(0, 28724));
  const int64_t first = call.integer(1, 28726);
  if (!call.has(2)) {
    return some_of(items, first, call.arena());
  }
  const int64_t size = std::ssize(items);
  const int64_t start = std::clamp<int64_t>(first < 0 ? size + first : first, 0, size);
  return some_of(std::span(items).subspan(start), call.integer(2, 28729, 1), call.arena());
}

Value range(const Call& call) {
  const int64_t start = call.integer(0, 34444);
  const int64_t end = call.integer(1, 34446);
  const int64_t step = call.has(2) ? call.integer(2, 34448) : 1;
  call.require(step != 0, step, "a step other than zero", 34449);
  if ((end - start) / step > static_cast<int64_t>(limits::kRangeItems)) {
    fail(Code::kExceededMemoryLimit, "$range may give at most {} numbers", limits::kRangeItems);
  }
  Builder items;
  for (int64_t number = start; step > 0 ? number < end : number > end; number += step) {
    items.push(static_cast<int32_t>(number));
  }
  return call.array_from(items);
}

Value zip(const Call& call) {
  const bool takes_longest =
      call.has(1) &&
      call.require(call[1].is_bool(), call[1], "a bool in useLongestLength", 34463).as_bool();
  std::vector<View::Iterator> inputs;
  for (const auto& [index, input] : call.array(0, 34461)) {
    if (input.is_nullish()) {
      return Value::null();
    }
    inputs.push_back(call.require(input.is_array(), input, "arrays", 34468).as_view().begin());
  }
  std::vector<Value> defaults = items_of(call.has(2) ? call.array(2, 34462) : View());
  call.require(!inputs.empty(), call[0], "at least one input", 34465);
  call.require(defaults.empty() || (takes_longest && defaults.size() == inputs.size()), call[2],
               "useLongestLength and a default for each input, or no defaults", 34467);
  defaults.resize(inputs.size());
  const auto has_more = [](const View::Iterator& input) { return input != View::end(); };
  Builder rows;
  while (takes_longest ? std::ranges::any_of(inputs, has_more)
                       : std::ranges::all_of(inputs, has_more)) {
    rows.push_array();
    for (size_t column = 0; column < inputs.size(); ++column) {
      if (has_more(inputs[column])) {
        rows.push((*inputs[column]).value);
        ++inputs[column];
      } else {
        rows.push(defaults[column]);
      }
    }
    rows.close();
  }
  return call.array_from(rows);
}

/// For the operators whose second argument is `sortBy`.
std::any prepare_order(const Call::Site& site) {
  return ItemOrder(*site.arguments[1]->constant(), site.collator);
}

std::vector<Value> sorted_items(const Call& call) {
  std::vector<Value> items = items_of(call.array(0, 2942504));
  call.prepared<ItemOrder>()->sort(items);
  return items;
}

Value sort(const Call& call) {
  return bson::array_of(sorted_items(call), call.arena());
}

template <int direction>
Value sorted_end(const Call& call) {
  const std::vector<Value> items = sorted_items(call);
  if (call.has(2)) {
    return some_of(items, direction * call.integer(2, 5787908, 0, INT64_MAX), call.arena());
  }
  return items.empty() ? Value::null() : (direction > 0 ? items.front() : items.back());
}

template <int direction>
Value end_items(const Call& call) {
  const int64_t count = call.integer(1, 5787908, 1, INT64_MAX);
  return some_of(items_of(call.array(0, 5788200)), direction * count, call.arena());
}

template <int direction>
Value extreme_items(const Call& call) {
  const int64_t count = call.integer(1, 5787908, 1, INT64_MAX);
  std::vector<Value> items = items_of(call.array(0, 5788200));
  std::erase_if(items, [](Value item) { return item.is_nullish(); });
  ItemOrder(direction, call.collator()).sort(items);
  return some_of(items, count, call.arena());
}

using enum Arguments;
constexpr Signature kCounted = Signature::named("input n");
constexpr Signature kSorted = Signature::named("input sortBy").with_literal(1);
constexpr Signature kSortedAndCounted = Signature::named("input sortBy n").with_literal(1);
constexpr std::array kArrayOperators{
    Operator{"$size", Signature::exactly(1), kEvaluated, size},
    Operator{"$isArray", Signature::exactly(1), kEvaluated, is_array},
    Operator{"$arrayElemAt", Signature::exactly(2), kNullGivesNull, element},
    Operator{"$first", Signature::exactly(1), kNullGivesNull, end_item<0>},
    Operator{"$last", Signature::exactly(1), kNullGivesNull, end_item<-1>},
    Operator{"$in", Signature::exactly(2), kEvaluated, contains},
    Operator{"$indexOfArray", Signature::between(2, 4), kEvaluated, index_of},
    Operator{"$concatArrays", Signature::at_least(0), kUpToNull, concatenate},
    Operator{"$reverseArray", Signature::exactly(1), kNullGivesNull, reverse},
    Operator{"$slice", Signature::between(2, 3), kNullGivesNull, slice},
    Operator{"$range", Signature::between(2, 3), kEvaluated, range},
    Operator{"$zip", Signature::named("inputs useLongestLength? defaults?"), kEvaluated, zip},
    Operator{"$sortArray", kSorted, kNullGivesNull, sort, prepare_order},
    Operator{"$top", kSorted, kNullGivesNull, sorted_end<1>, prepare_order},
    Operator{"$bottom", kSorted, kNullGivesNull, sorted_end<-1>, prepare_order},
    Operator{"$topN", kSortedAndCounted, kNullGivesNull, sorted_end<1>, prepare_order},
    Operator{"$bottomN", kSortedAndCounted, kNullGivesNull, sorted_end<-1>, prepare_order},
    Operator{"$firstN", kCounted, kEvaluated, end_items<1>},
    Operator{"$lastN", kCounted, kEvaluated, end_items<-1>},
    Operator{"$minN", kCounted, kEvaluated, extreme_items<1>},
    Operator{"$maxN", kCounted, kEvaluated, extreme_items<-1>},
};
static_assert(names_are_unique(kArrayOperators));

}  // namespace

std::span<const Operator> array_operators() {
  return kArrayOperators;
}

}  // namespace sheaf::expr
