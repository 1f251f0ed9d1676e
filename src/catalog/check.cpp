#include "catalog/check.h"

#include <algorithm>

#include "base/limits.h"
#include "base/worker_pool.h"
#include "bson/validate.h"
#include "catalog/unfinished_work.h"
#include "storage/entry_cursor.h"
#include "storage/file_check.h"
#include "storage/record_cursor.h"

namespace sheaf::catalog {
namespace {

using storage::Record;
using storage::Transaction;

constexpr size_t kScanBatch = 64;

/// Runs `work`, and turns a failure into a fault. Says whether there was none.
bool attempt(std::vector<std::string>& faults, const Interrupt& interrupt,
             FunctionRef<void()> work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    interrupt.check();
    faults.emplace_back(error.what());
    return false;
  }
}

bool holds_document(const Record& record) {
  return record.is_intact() && bson::is_valid(record.payload(), limits::kDocumentDepth);
}

/// The checks of one collection in one snapshot.
class CollectionCheck {
 public:
  CollectionCheck(const Transaction& snapshot, const Collection& collection,
                  const Interrupt& interrupt)
      : snapshot_(snapshot), collection_(collection), interrupt_(interrupt) {}

  CollectionReport run(storage::FileCheck& pages) {
    CollectionReport report{.name = collection_.name(), .uuid = collection_.definition().uuid};
    if (const std::string fault = pages.examine(collection_.documents()).worst(); !fault.empty()) {
      report.faults.push_back("among the documents, " + fault);
      return report;
    }
    attempt(report.faults, interrupt_, [&] { check_records(report); });
    std::vector<const CollectionIndex*> indexes;
    for (const CollectionIndex& index : collection_.indexes()) {
      if (index.is_ready() && !index.is_stale) {
        indexes.push_back(&index);
        report.indexes.push_back(examine_pages(index, pages));
      } else {
        report.warnings.push_back(fmt::format(
            "the index {} was not checked: it {}", index.spec().name,
            index.is_ready() ? "was built with other language libraries" : "is unfinished"));
      }
    }
    // Without all the documents there is nothing to compare an index with.
    run_in_parallel(report.faults.empty() ? indexes.size() : 0, [&](size_t position) {
      IndexReport& index = report.indexes[position];
      if (index.faults.empty()) {
        attempt(index.faults, interrupt_, [&] { compare(*indexes[position], index); });
      }
    });
    return report;
  }

 private:
  void for_each_record(FunctionRef<void(const Record&)> visit) const {
    storage::RecordCursor cursor(snapshot_, collection_.documents());
    Record records[kScanBatch];
    for (storage::RecordRange range; !range.empty(); interrupt_.check()) {
      std::ranges::for_each(std::span(records, cursor.read(range, records)), visit);
    }
  }

  void check_records(CollectionReport& report) const {
    for_each_record([&](const Record& record) {
      ++report.records;
      if (!holds_document(record) && ++report.damaged_records <= report.kListedRecords) {
        report.damaged_ids.push_back(record.id);
      }
    });
    if (report.damaged_records > 0) {
      report.faults.push_back(fmt::format("{} of {} documents are damaged, the first in record {}",
                                          report.damaged_records, report.records,
                                          report.damaged_ids.front().value));
    }
  }

  static IndexReport examine_pages(const CollectionIndex& index, storage::FileCheck& pages) {
    IndexReport report{.name = std::string(index.spec().name)};
    for (const storage::TreeFaults& faults :
         {pages.examine(index.state().entries), index.definition->has_summaries
                                                    ? pages.examine(index.state().summaries)
                                                    : storage::TreeFaults()}) {
      report.has_broken_pages |= !faults.structure.empty();
      if (!faults.worst().empty()) {
        report.faults.push_back(faults.worst());
      }
    }
    return report;
  }

  /// Looks for every key of every document. If those found are as many as the index has, it has no
  /// others.
  void compare(const CollectionIndex& index, IndexReport& report) const {
    storage::EntryCursor entries(snapshot_, index.state().entries);
    const auto summaries = index.kind->write_summaries(snapshot_, index.state());
    IndexDefinition arrays = *index.definition;
    index::Keys keys;
    uint64_t found = 0;
    const auto note_once = [&](bool& noted, std::string_view what, storage::RecordId id) {
      if (!std::exchange(noted, true)) {
        report.faults.push_back(fmt::format("{} record {}", what, id.value));
      }
    };
    bool lacks_keys = false;
    bool repeats_keys = false;
    bool lacks_arrays = false;
    for_each_record([&](const Record& record) {
      index.keys_of(bson::View(record.payload().data()), keys);
      bool complete = keys.summary.empty() || summaries->accounts_for(record.id, keys.summary);
      for (const index::Keys::Key& key : keys.keys()) {
        const storage::Entry entry(record.id, key.tag);
        const bool present = entries.seek_exact(key.bytes, entry) && entries.entry() == entry &&
                             entries.key() == key.bytes;
        found += present;
        complete &= present;
        if (present && index.is_unique() && entries.count() > 1) {
          note_once(repeats_keys, "it is unique, but another document has the key of", record.id);
        }
      }
      if (!complete) {
        ++report.missing;
        note_once(lacks_keys, "it lacks entries, first those of", record.id);
      }
      if (arrays.note_arrays(keys.array_paths())) {
        note_once(lacks_arrays, "it does not know of an array in", record.id);
      }
    });
    report.entries = snapshot_.size_of(index.state().entries).entries;
    report.extra = report.entries - found;
    if (report.extra > 0) {
      report.faults.push_back(
          fmt::format("it has {} entries that belong to no document", report.extra));
    }
  }

  const Transaction& snapshot_;
  const Collection& collection_;
  const Interrupt& interrupt_;
};

/// The tables that are taken must be exactly those that have one owner.
void check_owners(const Transaction& snapshot, std::span<const CollectionPointer> collections) {
  std::vector<Definition> definitions = hidden_collections(snapshot);
  for (const CollectionPointer& collection : collections) {
    definitions.push_back(collection->definition());
  }
  storage::Slots owned;
  for (const Definition& definition : definitions) {
    if (definition.documents) {
      owned.records.push_back(definition.documents->slot);
    }
    for (const IndexDefinition& index : definition.indexes) {
      owned.entries.push_back(index.state.entries.slot);
      if (index.has_summaries) {
        owned.records.push_back(index.state.summaries.slot);
      }
      if (index.build) {
        owned.records.push_back(index.build->changes.slot);
      }
    }
  }
  std::ranges::sort(owned.records);
  std::ranges::sort(owned.entries);
  if (owned != snapshot.slots_in_use()) {
    fail(Code::kDataCorruptionDetected, "the catalog has a table without an owner, or with two");
  }
}

}  // namespace

bool CollectionReport::is_clean() const {
  return faults.empty() && std::ranges::all_of(indexes, [](const IndexReport& index) {
           return index.faults.empty();
         });
}

bool StoreReport::is_clean() const {
  return faults.empty() && std::ranges::all_of(collections, &CollectionReport::is_clean);
}

bool StoreReport::is_repairable() const {
  return faults.empty() && std::ranges::all_of(collections, [](const CollectionReport& collection) {
           return collection.faults.empty() &&
                  std::ranges::none_of(collection.indexes, &IndexReport::has_broken_pages);
         });
}

CollectionReport check_collection(Catalog& catalog, const Name& name, const Interrupt& interrupt) {
  const Transaction snapshot = catalog.store().read();
  const CollectionPointer collection = catalog.get_stored(snapshot, name);
  storage::FileCheck pages(catalog.store().file());
  if (!pages.faults().empty()) {
    return {.name = name, .uuid = collection->definition().uuid, .faults = pages.faults()};
  }
  return CollectionCheck(snapshot, *collection, interrupt).run(pages);
}

StoreReport check_store(Catalog& catalog, const Interrupt& interrupt) {
  const Transaction snapshot = catalog.store().read();
  storage::FileCheck pages(catalog.store().file());
  StoreReport report;
  std::vector<CollectionPointer> collections;
  if (pages.faults().empty()) {
    attempt(report.faults, interrupt, [&] {
      snapshot.verify_rows();
      collections = catalog.list(snapshot);
      check_owners(snapshot, collections);
    });
  }
  for (const CollectionPointer& collection : collections) {
    if (!collection->is_view()) {
      report.collections.push_back(CollectionCheck(snapshot, *collection, interrupt).run(pages));
    }
  }
  pages.finish();
  report.faults.append_range(pages.faults());
  return report;
}

}  // namespace sheaf::catalog
