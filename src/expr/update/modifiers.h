#pragma once

#include <functional>
#include <span>

#include "expr/filter_nodes.h"

namespace sheaf::expr {

/// The state of one update of one document.
struct Edit {
  Context& context;
  /// The document as it was.
  bson::View root;
  bool is_insert = false;
  /// Set by an operator that counts as a change even where it leaves the same bytes.
  bool is_counted = false;
};

/// The place that an update operator has reached.
struct Target {
  /// Missing where the path leads nowhere.
  bson::Value value;
  /// The path passes through an array.
  bool is_below_array = false;
  /// The path runs into a value that can hold no such field, so nothing can be put here.
  bool is_blocked = false;
};

/// Gives the new value of one field, or missing for none.
using Modifier = std::function<bson::Value(const Target&, Edit&)>;

struct UpdateOperator {
  std::string_view name;
  Modifier (*parse)(const Condition&);
};

std::span<const UpdateOperator> update_operators();

/// The half of `$rename` that gives its destination the value at `source`.
Modifier arrival_from(const Path& source, const Path& destination);

/// Sets a field to `value`.
Modifier assignment_of(bson::Value value);

}  // namespace sheaf::expr
