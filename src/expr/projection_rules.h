#pragma once

#include "base/table.h"
#include "expr/expression.h"
#include "expr/projection.h"

namespace sheaf::expr {

/// What a projection does to one field.
struct FieldRule {
  enum class Action { kInclude, kExclude, kCompute, kSlice, kDescend };

  std::string name;
  Action action = Action::kDescend;
  ExpressionPointer expression;
  /// For kSlice. A negative `skip` counts from the end.
  int64_t skip = 0;
  int64_t limit = 0;
  /// For kDescend, in the order written.
  std::vector<FieldRule> children;
  /// Whether this rule or one below it is kCompute.
  bool computes = false;

  const FieldRule* find(std::string_view child) const { return find_by_name(children, child); }

  /// Throws if `path` overlaps one that was added before.
  void add(const Path& path, FieldRule leaf);
};

/// The `$` of a projection: keeps, of the first array on `path`, the item that `filter` matched.
struct Positional {
  Path path;
  FilterPointer filter;

  bson::View narrow(bson::View document, Context& context) const;
};

/// With `passes_others`, a field that no rule names reaches the output.
ProjectionPointer projection_by_rules(FieldRule rules, bool passes_others,
                                      std::optional<Positional> positional = {});

}  // namespace sheaf::expr
