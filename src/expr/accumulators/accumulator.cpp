#include "expr/accumulator.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/table.h"
#include "bson/json.h"
#include "expr/accumulators/folds.h"
#include "expr/operator.h"
#include "expr/sort_order.h"

namespace sheaf::expr {
namespace {

using bson::Field;
using bson::Value;
using bson::View;

/// Makes an Accumulator of `Rules`, which say how one group's `State` starts, grows and ends.
template <typename Rules>
class AccumulatorOf final : public Accumulator {
 public:
  explicit AccumulatorOf(Rules rules) : rules_(std::move(rules)) {}

  std::unique_ptr<GroupStates> make_states() const override {
    return std::make_unique<States>(rules_);
  }
  bool can_merge() const override {
    return !requires { State::kMergesInexactly; };
  }
  bool is_count() const override {
    return requires { Rules::kIsCount; };
  }
  void add_dependencies(Dependencies& dependencies) const override {
    rules_.add_dependencies(dependencies);
  }

 private:
  using State = typename Rules::State;

  class States final : public GroupStates {
   public:
    explicit States(const Rules& rules) : rules_(rules) {}

    void add_group(Value key, Context& context) override {
      states_.push_back(rules_.start(key, context));
      held_ += states_.back().memory();
    }
    void accumulate(size_t group, View document, Context& context) override {
      change(states_[group], [&](State& state) { rules_.add(state, document, context); });
    }
    void merge(size_t group, GroupStates& later, size_t later_group) override {
      const State& other = static_cast<States&>(later).states_[later_group];
      change(states_[group], [&](State& state) { rules_.merge(state, other); });
    }
    Value result(size_t group, Context& context) override {
      return rules_.result(states_[group], *context.arena);
    }
    size_t memory() const override { return states_.capacity() * sizeof(State) + held_; }

   private:
    template <typename Change>
    void change(State& state, Change apply) {
      const size_t before = state.memory();
      apply(state);
      held_ += state.memory() - before;
    }

    const Rules& rules_;
    std::vector<State> states_;
    size_t held_ = 0;
  };

  Rules rules_;
};

template <typename Rules>
AccumulatorPointer make_accumulator(Rules rules) {
  return std::make_shared<AccumulatorOf<Rules>>(std::move(rules));
}

struct Counting {
  static constexpr bool kIsCount = true;

  struct State {
    int64_t count = 0;
    static size_t memory() { return 0; }
  };

  static State start(Value /*key*/, Context& /*context*/) { return {}; }
  static void add(State& state, View /*document*/, Context& /*context*/) { ++state.count; }
  static void merge(State& state, const State& later) { state.count += later.count; }
  static Value result(const State& state, Arena& /*arena*/) { return Value::integer(state.count); }
  static void add_dependencies(Dependencies& /*dependencies*/) {}
};

template <typename Fold>
struct Folding {
  using State = Fold;

  static State start(Value /*key*/, Context& /*context*/) { return {}; }
  void add(State& state, View document, Context& context) const {
    state.add(input->evaluate(document, context), collator);
  }
  void merge(State& state, const State& later) const { state.merge(later, collator); }
  static Value result(const State& state, Arena& arena) { return state.result(arena); }
  void add_dependencies(Dependencies& dependencies) const { input->add_dependencies(dependencies); }

  ExpressionPointer input;
  const bson::Collator* collator;
};

/// Keeps the first or last few values in some order: of arrival, of value, or of a sort.
struct Ranking {
  enum class By { kArrival, kValue, kValueDescending, kSort };

  struct State {
    size_t wanted = 1;
    /// Values with equal keys stay in the order of arrival.
    std::multimap<std::string, bson::OwnedValue> kept;
    size_t bytes = 0;

    size_t memory() const { return bytes; }
  };

  State start(Value key, Context& context) const {
    if (!count) {
      return {};
    }
    const Value wanted = count->evaluate(key.is_document() ? key.as_view() : View(), context);
    if (wanted.to_exact_integer().value_or(0) <= 0) {
      fail(Code{5787908}, "'n' must be a positive whole number, not {}", bson::to_display(wanted));
    }
    return {static_cast<size_t>(*wanted.to_exact_integer())};
  }

  void add(State& state, View document, Context& context) const {
    thread_local std::string key;
    key.clear();
    const Value value = by == By::kSort ? Value() : input->evaluate(document, context);
    if (by == By::kSort) {
      order.append_key(key, document, context);
    } else if (by != By::kArrival) {
      if (value.is_nullish()) {
        return;
      }
      bson::append_key(
          key, value, collator,
          by == By::kValue ? bson::Direction::kAscending : bson::Direction::kDescending);
    }
    if (admits(state, key)) {
      keep(state, key, by == By::kSort ? input->evaluate(document, context) : value);
    }
  }

  void merge(State& state, const State& later) const {
    for (const auto& [key, value] : later.kept) {
      if (admits(state, key)) {
        keep(state, key, value.get());
      }
    }
  }

  Value result(const State& state, Arena& arena) const {
    if (!count) {
      return state.kept.empty() ? Value::null() : state.kept.begin()->second.get();
    }
    return bson::array_of(
        state.kept | std::views::values | std::views::transform(&bson::OwnedValue::get), arena);
  }

  void add_dependencies(Dependencies& dependencies) const {
    input->add_dependencies(dependencies);
    order.add_dependencies(dependencies);
  }

  bool admits(const State& state, const std::string& key) const {
    return state.kept.size() < state.wanted ||
           (keeps_last ? key >= state.kept.begin()->first : key < state.kept.rbegin()->first);
  }

  void keep(State& state, const std::string& key, Value value) const {
    const auto bytes_of = [](const auto& entry) {
      return 2 * sizeof entry + entry.first.size() + entry.second.get().encoded_size();
    };
    state.bytes += bytes_of(*state.kept.emplace(key, value.is_present() ? value : Value::null()));
    if (state.kept.size() > state.wanted) {
      const auto worst = keeps_last ? state.kept.begin() : std::prev(state.kept.end());
      state.bytes -= bytes_of(*worst);
      state.kept.erase(worst);
    }
  }

  By by;
  bool keeps_last;
  ExpressionPointer input;
  /// Null where the result is one value and no array.
  ExpressionPointer count;
  SortOrder order;
  const bson::Collator* collator;
};

struct Quantiles {
  struct State {
    std::vector<double> numbers;
    size_t memory() const { return numbers.capacity() * sizeof(double); }
  };

  static State start(Value /*key*/, Context& /*context*/) { return {}; }
  void add(State& state, View document, Context& context) const {
    Percentiles::collect(input->evaluate(document, context), state.numbers);
  }
  static void merge(State& state, const State& later) { state.numbers.append_range(later.numbers); }
  Value result(State& state, Arena& arena) const { return wanted.of(state.numbers, arena); }
  void add_dependencies(Dependencies& dependencies) const { input->add_dependencies(dependencies); }

  ExpressionPointer input;
  Percentiles wanted;
};

template <typename Fold>
AccumulatorPointer parse_fold(Field specification, const Scope& scope) {
  return make_accumulator(
      Folding<Fold>{parse_expression(specification.value, scope), scope.collator});
}

AccumulatorPointer parse_sum(Field specification, const Scope& scope) {
  return specification.value.is_identical_to(1) ? make_accumulator(Counting())
                                                : parse_fold<Total>(specification, scope);
}

AccumulatorPointer parse_count(Field specification, const Scope& /*scope*/) {
  if (!specification.value.is_identical_to(View())) {
    fail(Code::kTypeMismatch, "$count takes no arguments: write {{$count: {{}}}}");
  }
  return make_accumulator(Counting());
}

template <Ranking::By by, bool keeps_last>
AccumulatorPointer parse_few(Field specification, const Scope& scope) {
  const auto arguments = named_arguments(specification, "input n");
  return make_accumulator(Ranking{by,
                                  keeps_last,
                                  parse_expression(arguments[0], scope),
                                  parse_expression(arguments[1], scope),
                                  {},
                                  scope.collator});
}

template <bool keeps_last>
AccumulatorPointer parse_sorted(Field specification, const Scope& scope) {
  const bool has_count = specification.name.ends_with('N');
  const auto arguments =
      named_arguments(specification, has_count ? "output sortBy n" : "output sortBy");
  if (!arguments[1].is_document()) {
    fail(Code{5788604}, "the sortBy of {} must be an object", specification.name);
  }
  return make_accumulator(Ranking{Ranking::By::kSort, keeps_last,
                                  parse_expression(arguments[0], scope),
                                  has_count ? parse_expression(arguments[2], scope) : nullptr,
                                  SortOrder(arguments[1].as_view(), scope)});
}

AccumulatorPointer parse_quantiles(Field specification, const Scope& scope) {
  const bool is_median = specification.name == "$median";
  const auto arguments =
      named_arguments(specification, is_median ? "input method" : "input method p");
  const Value fractions =
      is_median ? Value()
                : parse_expression(arguments[2], scope)->constant().value_or(Value::null());
  return make_accumulator(
      Quantiles{parse_expression(arguments[0], scope), Percentiles(fractions, arguments[1])});
}

struct Definition {
  std::string_view name;
  AccumulatorPointer (*parse)(Field, const Scope&);
};

using By = Ranking::By;
constexpr std::array kAccumulators{
    Definition{"$addToSet", parse_fold<DistinctValues>},
    Definition{"$avg", parse_fold<Mean>},
    Definition{"$bottom", parse_sorted<true>},
    Definition{"$bottomN", parse_sorted<true>},
    Definition{"$concatArrays", parse_fold<OverItems<AllValues>>},
    Definition{"$count", parse_count},
    Definition{"$first", parse_fold<First>},
    Definition{"$firstN", parse_few<By::kArrival, false>},
    Definition{"$last", parse_fold<Last>},
    Definition{"$lastN", parse_few<By::kArrival, true>},
    Definition{"$max", parse_fold<Greatest>},
    Definition{"$maxN", parse_few<By::kValueDescending, false>},
    Definition{"$median", parse_quantiles},
    Definition{"$mergeObjects", parse_fold<MergedObjects>},
    Definition{"$min", parse_fold<Least>},
    Definition{"$minN", parse_few<By::kValue, false>},
    Definition{"$percentile", parse_quantiles},
    Definition{"$push", parse_fold<AllValues>},
    Definition{"$setUnion", parse_fold<OverItems<DistinctValues>>},
    Definition{"$stdDevPop", parse_fold<PopulationDeviation>},
    Definition{"$stdDevSamp", parse_fold<SampleDeviation>},
    Definition{"$sum", parse_sum},
    Definition{"$top", parse_sorted<false>},
    Definition{"$topN", parse_sorted<false>},
};
static_assert(names_are_unique(kAccumulators));

}  // namespace

AccumulatorPointer parse_accumulator(Field specification, const Scope& scope) {
  const Definition* known = find_by_name(kAccumulators, specification.name);
  if (specification.name == "$accumulator") {
    fail(Code::kNotImplemented,
         "$accumulator is not supported: Sheaf runs no server-side JavaScript");
  }
  if (known == nullptr) {
    fail(Code{15952}, "unknown group operator '{}'", specification.name);
  }
  if (specification.value.is_array()) {
    fail(Code{40237}, "The {} accumulator is a unary operator", specification.name);
  }
  return known->parse(specification, scope);
}

std::vector<std::string_view> accumulator_names() {
  return {std::from_range, std::views::transform(kAccumulators, &Definition::name)};
}

}  // namespace sheaf::expr
