#pragma once

#include "base/sorter.h"
#include "catalog/catalog.h"

namespace sheaf::catalog {

/// Adds the keys of one document to a sorter, in the form that `fill_index` reads.
void add_to_sorter(const index::Keys& keys, storage::RecordId id, Sorter& sorter);

/// The entry at which a merge of such sorters stands.
inline storage::Entry entry_of(const SortedMerge& keys) {
  return storage::Entry(load<uint64_t>(keys.payload().data()));
}

/// How `fill_index` deals with its surroundings.
struct FillHooks {
  const Interrupt& interrupt;
  /// Starts each write. It throws if the table is no longer the caller's.
  FunctionRef<void(storage::Transaction&, uint64_t entries_written)> begin_write;
  /// Gets each record after the first that has a key of a unique index, which is then left out.
  FunctionRef<void(storage::Transaction&, std::string_view key, storage::RecordId)> on_duplicate;
};

/// Appends sorted keys to the empty table of an index that nobody reads yet. It commits in batches,
/// between which other writers get their turn.
void fill_index(storage::Store& store, const CollectionIndex& index, SortedMerge& keys,
                const FillHooks& hooks);

/// LMDB's write lock is not fair: a process that takes it again at once would starve the others.
void let_other_processes_write(storage::Store& store);

}  // namespace sheaf::catalog
