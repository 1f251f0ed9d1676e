#pragma once

#include <atomic>
#include <span>

#include "base/interrupt.h"
#include "catalog/catalog.h"

namespace sheaf::catalog {

/// How far a long job has come. Other threads read it while the job runs.
struct Progress {
  /// A string literal, or null before the job starts.
  std::atomic<const char*> phase = nullptr;
  std::atomic<uint64_t> done = 0;
  std::atomic<uint64_t> total = 0;

  void begin(const char* name, uint64_t steps) {
    done = 0;
    total = steps;
    phase = name;
  }
};

struct BuildResources {
  size_t threads;
  size_t memory_budget;
  const Interrupt& interrupt;
  Progress& progress;
};

struct BuildOutcome {
  size_t indexes_before = 0;
  size_t indexes_after = 0;
  bool created_collection = false;
};

/// Creates the indexes that `name` lacks, and the collection if need be: all of them or none.
///
/// Reads go on throughout, and writes between the build's short commits:
/// 1. The indexes enter the catalog unfinished. From then on writers note which records they
/// change.
/// 2. The keys of a snapshot are sorted and appended.
/// 3. One last write corrects the keys of the noted records, and makes the indexes ready.
BuildOutcome create_indexes(Catalog& catalog, const Name& name,
                            std::span<const bson::View> specifications,
                            const BuildResources& resources);

/// Builds the index called `index_name` afresh beside the old one, which it then replaces.
void rebuild_index(Catalog& catalog, const Name& name, std::string_view index_name,
                   const BuildResources& resources);

}  // namespace sheaf::catalog
