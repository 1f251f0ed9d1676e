#pragma once

#include <map>

#include "expr/update/modifiers.h"

namespace sheaf::expr {

/// The filters of `arrayFilters`, by the identifier that each one tests.
using ArrayFilters = std::map<std::string, FilterPointer, std::less<>>;

/// The paths that an update changes, merged, so that one walk of a document applies them all.
struct UpdateTree {
  /// A field name, `$`, `$[]` or `$[identifier]`.
  std::string name;
  /// Set at the end of a path, where there are no children.
  Modifier modifier;
  /// Picks the items for `$[identifier]`.
  FilterPointer item_filter;
  /// In the order in which new fields are added.
  std::vector<UpdateTree> children;

  /// Throws ConflictingUpdateOperators if `path` overlaps one that was added before.
  void add(const Path& path, Modifier change, const ArrayFilters& filters = {});

  /// Appends the fields of the updated `edit.root`. `filter` gives `$` its position.
  void apply(Edit& edit, const Filter* filter, bson::Builder& output) const;
};

/// The identifier of `$[identifier]`, which is empty for `$[]`; nothing for any other step.
std::optional<std::string_view> item_identifier(std::string_view step);

}  // namespace sheaf::expr
