#pragma once

#include <optional>

#include "base/sorter.h"
#include "catalog/collection.h"
#include "storage/entry_cursor.h"

namespace sheaf::catalog {

/// The index entries of new records, held back so that they can be written in key order. The
/// entries of one key then take one search, and neighbouring keys find their pages in the cache.
class HeldEntries {
 public:
  /// `id` is above that of every record in the index.
  void add(const index::Keys& keys, storage::RecordId id);
  bool is_full() const;
  /// Leaves nothing held.
  void write_to(storage::EntryCursor& cursor);

 private:
  Interrupt never_interrupted_;
  std::optional<Sorter> sorter_;
  size_t bytes_ = 0;
};

}  // namespace sheaf::catalog
