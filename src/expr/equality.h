#pragma once

#include "expr/filter.h"

/// Equality as filters understand it, for joins.
namespace sheaf::expr {

/// As `$in`, except that a regular expression or an object of operators is only a value.
/// It borrows from `values` and from the arena of `scope`.
FilterPointer equal_to_any(const Path& path, std::span<const bson::Value> values,
                           const Scope& scope);

/// Finds the values that an equality on one path would compare with, missing among them.
class ComparedValues {
 public:
  /// `visitor` must outlive this object.
  ComparedValues(const Path& path, FunctionRef<void(bson::Value)> visitor);

  void visit(bson::View document) const {
    Context context;
    walker_->matches(document, context);
  }

 private:
  FilterPointer walker_;
};

}  // namespace sheaf::expr
