#pragma once

#include <span>
#include <string>
#include <vector>

#include "bson/key.h"
#include "expr/expression.h"

namespace sheaf::expr {

/// A sort specification such as `{year: -1, title: 1}`.
class SortOrder {
 public:
  struct Part {
    Path path;
    bson::Direction direction;
    /// Set for `{$meta: ...}`, where `path` is only a label.
    ExpressionPointer metadata;
  };

  /// No order.
  SortOrder() = default;
  SortOrder(bson::View specification, const Scope& scope);

  bool empty() const { return parts_.empty(); }
  std::span<const Part> parts() const { return parts_; }
  bson::View specification() const { return specification_; }

  /// Appends bytes that order documents as the sort does. An array sorts by its least item when
  /// ascending and its greatest when descending, missing sorts as null, and `[]` below null.
  void append_key(std::string& key, bson::View document, Context& context) const;

  void add_dependencies(Dependencies& dependencies) const;

 private:
  bson::View specification_;
  std::vector<Part> parts_;
  const bson::Collator* collator_ = nullptr;
};

}  // namespace sheaf::expr
