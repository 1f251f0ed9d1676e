#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "expr/filter.h"

namespace sheaf::expr {

/// What an update statement does to a document: operators, a replacement or a pipeline.
class Update {
 public:
  virtual ~Update() = default;

  /// Appends the fields of the updated document to `output`, with `_id` first. They are the same
  /// bytes as before if nothing changes. Throws ImmutableField if `_id` would.
  ///
  /// Says whether `nModified` counts the document. It counts every change, and also a few updates
  /// that leave the same bytes, such as a replacement that omits `_id`.
  virtual bool apply(bson::View document, Context& context, bson::Builder& output) const = 0;

  /// Appends the fields of what an upsert inserts: the filter's equalities, updated. It has an
  /// `_id` only if the filter or the update gives one.
  virtual void apply_to_new(Context& context, bson::Builder& output) const = 0;

  virtual bool is_replacement() const = 0;
};

/// `specification` is a document or a pipeline. `filter` is the statement's, for `$` and upserts.
std::shared_ptr<const Update> parse_update(bson::Value specification, FilterPointer filter,
                                           bson::View array_filters, const Scope& scope);

/// An update that replaces a document with `replacement`, whatever its field names look like.
std::shared_ptr<const Update> replacement_with(bson::View replacement);

std::vector<std::string_view> update_operator_names();

}  // namespace sheaf::expr
