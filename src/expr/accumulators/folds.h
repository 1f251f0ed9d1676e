#pragma once

#include <string>
#include <unordered_set>

#include "bson/key.h"
#include "expr/merged_object.h"
#include "expr/number.h"
#include "expr/scope.h"

/// Running summaries of a sequence of values, for `$group` and the expressions of the same names.
///
/// Each has `add`, `merge` (of one whose values came later), `result` and `memory`, which counts
/// what it holds beyond its own size. Each copies what it keeps.
namespace sheaf::expr {

/// Values in order, packed end to end.
class ValueList {
 public:
  /// Throws once the list could no longer become an array.
  void push(bson::Value value);

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const char* item = bytes_.data(); item < bytes_.data() + bytes_.size();) {
      const bson::Value value = bson::Value::decode(static_cast<bson::Type>(*item), item + 1);
      item += 1 + value.encoded_size();
      visit(value);
    }
  }

  bson::Value to_array(Arena& arena) const;
  size_t memory() const { return bytes_.capacity(); }

 private:
  std::string bytes_;
};

template <bson::Value (Sum::*finish)(Arena&) const>
struct SumFold {
  void add(bson::Value value, const bson::Collator* /*collator*/) { sum.add(value); }
  void merge(const SumFold& later, const bson::Collator* /*collator*/) { sum.merge(later.sum); }
  bson::Value result(Arena& arena) const { return (sum.*finish)(arena); }
  static size_t memory() { return 0; }

  Sum sum;
};
using Total = SumFold<&Sum::total>;
using Mean = SumFold<&Sum::mean>;

template <bson::Value (Deviation::*finish)() const>
struct DeviationFold {
  /// Merging rounds differently from one pass.
  static constexpr bool kMergesInexactly = true;

  void add(bson::Value value, const bson::Collator* /*collator*/) { deviation.add(value); }
  void merge(const DeviationFold& later, const bson::Collator* /*collator*/) {
    deviation.merge(later.deviation);
  }
  bson::Value result(Arena& /*arena*/) const { return (deviation.*finish)(); }
  static size_t memory() { return 0; }

  Deviation deviation;
};
using PopulationDeviation = DeviationFold<&Deviation::of_population>;
using SampleDeviation = DeviationFold<&Deviation::of_sample>;

/// Keeps one value, and gives it up for each that `Rule` prefers.
template <typename Rule>
struct Choice {
  void add(bson::Value value, const bson::Collator* collator) {
    if (Rule::prefers(value, chosen.get(), collator)) {
      chosen.assign(value.is_present() ? value : bson::Value::null());
    }
  }
  void merge(const Choice& later, const bson::Collator* collator) {
    if (later.chosen.get().is_present()) {
      add(later.chosen.get(), collator);
    }
  }
  bson::Value result(Arena& arena) const {
    return chosen.get().is_present() ? chosen.get().copy_to(arena) : bson::Value::null();
  }
  size_t memory() const { return chosen.get().is_borrowed() ? chosen.get().bytes().size() : 0; }

  bson::OwnedValue chosen;
};

template <bool is_first>
struct ByArrival {
  static bool prefers(bson::Value /*value*/, bson::Value held, const bson::Collator* /*collator*/) {
    return !is_first || held.is_missing();
  }
};

template <bool is_least>
struct ByOrder {
  static bool prefers(bson::Value value, bson::Value held, const bson::Collator* collator) {
    if (value.is_nullish() || held.is_missing()) {
      return !value.is_nullish();
    }
    const auto order = bson::compare(value, held, collator);
    return is_least ? order < 0 : order > 0;
  }
};

using First = Choice<ByArrival<true>>;
using Last = Choice<ByArrival<false>>;
using Least = Choice<ByOrder<true>>;
using Greatest = Choice<ByOrder<false>>;

struct AllValues {
  void add(bson::Value value, const bson::Collator* /*collator*/) {
    if (value.is_present()) {
      values.push(value);
    }
  }
  void merge(const AllValues& later, const bson::Collator* /*collator*/) {
    later.values.for_each([&](bson::Value value) { values.push(value); });
  }
  bson::Value result(Arena& arena) const { return values.to_array(arena); }
  size_t memory() const { return values.memory(); }

  ValueList values;
};

struct DistinctValues {
  void add(bson::Value value, const bson::Collator* collator);
  void merge(const DistinctValues& later, const bson::Collator* collator) {
    later.values.for_each([&](bson::Value value) { add(value, collator); });
  }
  bson::Value result(Arena& arena) const { return values.to_array(arena); }
  size_t memory() const {
    constexpr size_t kEntryBytes = 64;
    return 2 * values.memory() + keys.size() * kEntryBytes;
  }

  ValueList values;
  std::unordered_set<std::string> keys;
};

/// `Fold` over the items of arrays.
template <typename Fold>
struct OverItems : Fold {
  void add(bson::Value array, const bson::Collator* collator) {
    if (array.is_present() && !array.is_array()) {
      fail(Code::kTypeMismatch, "only arrays can be joined, not {}", type_name(array.type()));
    }
    for (const auto& [index, item] : array.is_array() ? array.as_view() : bson::View()) {
      Fold::add(item, collator);
    }
  }
};

struct MergedObjects {
  void add(bson::Value value, const bson::Collator* collator);
  void merge(const MergedObjects& later, const bson::Collator* /*collator*/) {
    Arena arena;
    object.set_all(later.object.finish(arena));
  }
  bson::Value result(Arena& arena) const { return object.finish(arena); }
  size_t memory() const { return object.memory(); }

  MergedObject object;
};

/// What `$percentile` or `$median` asks of the numbers that it is given.
class Percentiles {
 public:
  /// `fractions` is missing for the median. Throws unless both arguments are valid.
  Percentiles(bson::Value fractions, bson::Value method);

  /// Reorders `numbers`.
  bson::Value of(std::span<double> numbers, Arena& arena) const;

  /// Adds `value` to `numbers` if it is one that counts.
  static void collect(bson::Value value, std::vector<double>& numbers) {
    if (value.is_number() && !value.is_nan()) {
      numbers.push_back(value.to_double());
    }
  }

 private:
  /// Empty for the median, which is a number and no array.
  std::vector<double> fractions_;
};

}  // namespace sheaf::expr
