#pragma once

#include <map>
#include <optional>

#include "catalog/catalog.h"

namespace sheaf::catalog {

/// What a multi-statement transaction has done to documents, so that its commit can do the same to
/// the newest state of the store. The first of two transactions to commit a change to a record
/// wins.
class ChangeLog {
 public:
  void note_creation(const Collection& collection);

  /// `version` is the record's before this change, or nothing for an insert. `result` is nothing
  /// for a delete. Throws TransactionTooLarge past `limits::kTransactionBytes`.
  void note_change(const Collection& collection, storage::RecordId id,
                   std::optional<uint32_t> version, std::optional<bson::View> result);

  bool empty() const { return collections_.empty(); }
  size_t bytes() const { return bytes_; }

  /// Repeats the changes in a write. Throws WriteConflict if another write has come between.
  void apply(Catalog& catalog, storage::Transaction& transaction) const;

 private:
  struct Change {
    std::optional<uint32_t> original_version;
    std::optional<bson::Document> result;
  };

  struct CollectionChanges {
    std::string uuid;
    /// Set if the transaction has created the collection.
    std::optional<bson::Document> options;
    std::map<storage::RecordId, Change> records;
  };

  static CollectionPointer find_target(Catalog& catalog, storage::Transaction& transaction,
                                       const Name& name, const CollectionChanges& changes);

  std::map<Name, CollectionChanges> collections_;
  size_t bytes_ = 0;
};

}  // namespace sheaf::catalog
