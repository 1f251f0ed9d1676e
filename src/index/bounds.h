#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "expr/filter.h"
#include "index/intervals.h"

namespace sheaf::index {

/// The keys among which a predicate's matches lie: each matching document has at least one here.
struct Bounds {
  IntervalSet values;
  /// Whether the reverse holds too, so that the predicate needs no recheck.
  bool exact = false;
};

/// What is known about the keys of one field.
struct KeyTraits {
  const bson::Collator* collator = nullptr;
  /// If the query compares strings otherwise than the keys do, only other types can be bounded.
  bool collation_agrees = true;
  /// Whether a document may have several keys.
  bool multikey = false;
  /// Whether a null key can also stand for an array item that is no subdocument.
  bool nulls_are_loose = false;
};

/// The one path that `filter` tests, or nothing if it tests several or is no plain predicate.
std::optional<std::string_view> tested_path(const expr::Filter& filter);

/// The bounds of a predicate that has a `tested_path`, or nothing if keys cannot narrow it.
std::optional<Bounds> bounds_of(const expr::Filter& filter, const KeyTraits& traits);

/// Whether every document that satisfies all `conjuncts` satisfies `required`, as a partial index
/// demands. False is always safe.
bool implies(std::span<const expr::FilterPointer> conjuncts, const expr::Filter& required,
             const KeyTraits& traits);

}  // namespace sheaf::index
