#pragma once

#include <string>
#include <vector>

#include "base/interrupt.h"
#include "catalog/catalog.h"

/// Finds damage: first in the pages, then in whatever they are sound enough to be read for.
/// It only reads, and others may write meanwhile.
namespace sheaf::catalog {

struct IndexReport {
  std::string name;
  uint64_t entries = 0;
  /// Documents whose keys the index lacks, and entries that no document accounts for.
  uint64_t missing = 0;
  uint64_t extra = 0;
  /// Sentences; none if the index is true.
  std::vector<std::string> faults;
  /// If so, it cannot even be dropped safely.
  bool has_broken_pages = false;
};

struct CollectionReport {
  static constexpr size_t kListedRecords = 100;

  Name name;
  std::string uuid;
  uint64_t records = 0;
  uint64_t damaged_records = 0;
  /// Up to kListedRecords of them.
  std::vector<storage::RecordId> damaged_ids;
  /// Sentences about the documents, which nothing can repair.
  std::vector<std::string> faults;
  /// Sentences about what is no damage, such as an index that was not checked.
  std::vector<std::string> warnings;
  std::vector<IndexReport> indexes;

  bool is_clean() const;
};

struct StoreReport {
  /// Sentences about the file and its catalog.
  std::vector<std::string> faults;
  std::vector<CollectionReport> collections;

  bool is_clean() const;
  /// Whether rebuilding the faulty indexes would mend everything.
  bool is_repairable() const;
};

/// Throws NamespaceNotFound or CommandNotSupportedOnView unless `name` holds documents.
CollectionReport check_collection(Catalog& catalog, const Name& name, const Interrupt& interrupt);

/// The store must exist.
StoreReport check_store(Catalog& catalog, const Interrupt& interrupt);

}  // namespace sheaf::catalog
