#pragma once

#include <vector>

#include "index/access.h"
#include "index/key_pattern.h"
#include "index/key_ranges.h"

namespace sheaf::index {

/// A search of compound keys within bounds on each field: what ordered, hashed and wildcard indexes
/// all offer.
class RangeAccess : public Access {
 public:
  struct Column {
    const KeyField* field;
    /// Nothing where the field may have any value.
    std::optional<IntervalSet> values;
    /// Whether its keys order documents as a sort on its path does.
    bool sortable = false;
  };

  struct Shape {
    /// Whether a document may have several keys.
    bool multikey = false;
    /// Whether the entries' tags are hints from which the fields' values can be restored.
    bool tagged = false;
  };

  RangeAccess(const IndexState& state, std::vector<Column> columns, Shape shape);

  /// Replaces the bounds with the keys from `min` up to `max`, either of which may be empty.
  void restrict_to(bson::View min, bson::View max, const bson::Collator* collator);

  /// Sets `gives_order` if one walk can yield `order`, in either direction, or else a merge of one
  /// walk for each value of the leading fields.
  void try_order(const expr::SortOrder& order);

  /// Sets `skips_repeats` if only fields with one value come before `path`.
  void try_skipping(std::string_view path);

  Probe probe(const storage::Transaction& transaction, size_t budget) const override;
  std::unique_ptr<Reader> open(bool cover) const override;
  bool covers(std::string_view path) const override;
  void describe(bson::Builder& stage) const override;

 private:
  class RangeReader;
  class MergingReader;

  bool try_walking_in_order(const expr::SortOrder& order);
  void try_merging(const expr::SortOrder& order);

  bool is_fixed(const Column& column) const { return column.values && column.values->is_point(); }

  const IndexState& state_;
  std::vector<Column> columns_;
  Shape shape_;
  KeyRanges ranges_;
  /// The whole key, if every field has one value.
  std::string only_key_;
  bool backward_ = false;
  /// The walks that are merged, if any, and how many columns tell them apart.
  std::vector<RangeAccess> parts_;
  size_t merged_columns_ = 0;
  size_t distinct_column_ = 0;
  bson::View min_;
  bson::View max_;
};

}  // namespace sheaf::index
