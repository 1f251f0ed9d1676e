#pragma once

#include <deque>
#include <optional>

#include "catalog/catalog.h"
#include "catalog/index_update.h"
#include "storage/record_cursor.h"

namespace sheaf::catalog {

class ChangeLog;

/// Where writes go: a write transaction, or a buffered one with its log.
struct WriteTarget {
  Catalog& catalog;
  storage::Transaction& transaction;
  ChangeLog* log = nullptr;
  /// The moment at which expiry is judged.
  int64_t now = now_milliseconds();

  /// The collection to write to, which is created if there is none. Refuses a view.
  CollectionPointer open_or_create(const Name& name) const;
  CollectionPointer create(const Name& name, bson::View options) const;
};

/// Returns `document` as it is to be stored, in `scratch` if it had to change: with `_id` first,
/// and generated if it had none. Throws if no collection can hold it.
bson::View prepare_for_insert(bson::View document, bson::Builder& scratch);

/// The one way to change documents. It keeps every index true in the same transaction.
///
/// Each change is checked in full before any of it is made, so one that is refused (a duplicate
/// key, a validator, a limit) leaves the transaction as it was, and others may follow it.
class Writer {
 public:
  struct Options {
    bool validate = true;
    /// Lets unique keys repeat until `is_still_unique` is asked.
    bool defer_uniqueness = false;
  };

  Writer(WriteTarget target, CollectionPointer collection, Options options);

  /// `document` has been through `prepare_for_insert`.
  storage::RecordId insert(bson::View document);
  /// `document` keeps the record's `_id`, and must not borrow from the transaction.
  void replace(storage::RecordId id, bson::View document);
  void remove(storage::RecordId id);

  /// The verified document, valid until the next write; nothing if it is gone.
  std::optional<bson::View> read(storage::RecordId id);
  std::optional<uint32_t> version_of(storage::RecordId id);

  bool is_still_unique();

  /// Stores what has been held back, and what the changes have taught the catalog. It must come
  /// before the transaction plans a query on this collection or commits.
  void finish();

 private:
  void change(storage::RecordId id, std::optional<bson::View> after, bool is_new);
  void validate(std::optional<bson::View> before, bson::View after);
  /// Throws for a duplicate key, unless its holder has expired: then it says which record that is.
  std::optional<storage::RecordId> find_expired_holder(bson::View document);
  bool has_expired(storage::RecordId id);
  void note_arrays(const IndexUpdate& update);
  void enforce_cap();
  Counters& counters();
  storage::RecordId& next_id();

  WriteTarget target_;
  CollectionPointer collection_;
  Options options_;
  storage::RecordCursor records_;
  std::deque<IndexUpdate> updates_;
  std::deque<storage::RecordCursor> build_notes_;
  std::optional<Definition> changed_definition_;
  std::optional<Counters> counters_;
  bool counters_changed_ = false;
  std::optional<storage::RecordId> next_id_;
  std::vector<std::pair<IndexUpdate*, std::string>> deferred_keys_;
  Arena arena_;
};

}  // namespace sheaf::catalog
