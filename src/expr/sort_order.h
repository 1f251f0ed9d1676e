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
  void append_least_key(std::string& key, bson::View document, Context& context) const;

  bson::View specification_;
  std::vector<Part> parts_;
  const bson::Collator* collator_ = nullptr;
};

/// The order of `$sortArray` and of `$push`'s `$sort`: 1 or -1 for whole items, or a document of
/// their fields. Unlike in a SortOrder, an array compares as a whole.
class ItemOrder {
 public:
  ItemOrder(bson::Value specification, const bson::Collator* collator);

  /// Equal items keep their order.
  void sort(std::span<bson::Value> items) const;

 private:
  struct Part {
    /// Has no steps where whole items are compared.
    Path path;
    bool is_descending;
  };

  std::vector<Part> parts_;
  const bson::Collator* collator_;
};

}  // namespace sheaf::expr
