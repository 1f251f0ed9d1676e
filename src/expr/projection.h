#pragma once

#include <memory>
#include <string_view>

#include "expr/filter.h"

namespace sheaf::expr {

/// Makes one document from another.
class Projection {
 public:
  virtual ~Projection() = default;

  /// Appends the fields of the result to `output`.
  virtual void apply(bson::View document, Context& context, bson::Builder& output) const = 0;

  /// What it reads to compute its own fields or to include them.
  virtual void add_dependencies(Dependencies& dependencies) const = 0;
  /// Whether fields that it does not name reach the output, as with exclusions and `$addFields`.
  virtual bool passes_other_fields() const = 0;
  /// Whether every filter or sort on `path` sees the same before and after. False is always safe.
  virtual bool preserves(std::string_view path) const = 0;
};

using ProjectionPointer = std::shared_ptr<const Projection>;

/// The projection of `find`, which also has `$slice`, `$elemMatch` and the `$` that reads `filter`.
/// `specification` is not empty.
ProjectionPointer parse_find_projection(bson::View specification, FilterPointer filter,
                                        const Scope& scope);

/// A stage that only reshapes each document: `$project`, `$addFields`, `$set`, `$unset`,
/// `$replaceRoot` or `$replaceWith`. Null if `stage` names any other.
ProjectionPointer parse_reshaping_stage(bson::Field stage, const Scope& scope);

}  // namespace sheaf::expr
