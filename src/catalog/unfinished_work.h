#pragma once

#include "catalog/catalog.h"

namespace sheaf::catalog {

/// Work that spans several commits: an index build, or an import into hidden tables.
///
/// The catalog records it under the token of a claim on the file. Unless it is completed, whatever
/// it has taken is given back: by the destructor, or after a crash by any process that finds the
/// claim gone.
class UnfinishedWork {
 public:
  explicit UnfinishedWork(Catalog& catalog);
  UnfinishedWork(const UnfinishedWork&) = delete;
  UnfinishedWork& operator=(const UnfinishedWork&) = delete;
  ~UnfinishedWork();

  /// Marks the indexes that this work builds.
  int64_t token() const { return claim_.token; }

  /// In the work's first write. `hidden` is a collection that has no name yet, or null.
  void record(storage::Transaction& transaction, const Definition* hidden) const;
  /// In the write that makes the work visible.
  void complete(storage::Transaction& transaction) const;

 private:
  Catalog& catalog_;
  storage::Claim claim_;
};

/// Gives back the tables of all unfinished work whose owner has died. It writes only if there is
/// any.
void reclaim_abandoned_work(Catalog& catalog);

/// Whether the catalog row under `key` records unfinished work.
bool is_work_row_key(std::string_view key);

/// The hidden collections of unfinished work, for `check`.
std::vector<Definition> hidden_collections(const storage::Transaction& transaction);

}  // namespace sheaf::catalog
