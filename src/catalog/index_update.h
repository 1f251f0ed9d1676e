#pragma once

#include <optional>

#include "catalog/collection.h"
#include "catalog/held_entries.h"
#include "storage/entry_cursor.h"

namespace sheaf::catalog {

/// One index's side of a write: the difference between a document's old keys and its new ones.
class IndexUpdate {
 public:
  IndexUpdate(const storage::Transaction& transaction, const CollectionIndex& index);

  /// Computes the keys, and may throw, but changes nothing. Either document may be absent.
  void prepare(std::optional<bson::View> before, std::optional<bson::View> after);
  /// Visits the keys that the document gains, with the record that has each already.
  void for_each_collision(FunctionRef<void(std::string_view, storage::RecordId)> visit);
  void apply(storage::RecordId id);
  /// For a record after all others. Its entries may be held back until the next `apply` or `flush`.
  void apply_to_new(storage::RecordId id);
  void flush();

  const CollectionIndex& index() const { return index_; }
  const index::Keys& new_keys() const { return after_; }
  bool is_repeated(std::string_view key);

 private:
  void apply_summary(storage::RecordId id);

  const CollectionIndex& index_;
  storage::EntryCursor entries_;
  HeldEntries held_;
  bool has_new_record_ = false;
  std::unique_ptr<index::SummaryWriter> summaries_;
  index::Keys before_;
  index::Keys after_;
};

}  // namespace sheaf::catalog
