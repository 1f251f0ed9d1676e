#include "catalog/index_build.h"

#include <algorithm>
#include <thread>

#include "base/worker_pool.h"
#include "catalog/index_fill.h"
#include "catalog/index_list.h"
#include "catalog/unfinished_work.h"
#include "catalog/writer.h"

namespace sheaf::catalog {
namespace {

using storage::RecordId;
using storage::Transaction;

constexpr size_t kRecordsPerRead = 64;
constexpr uint64_t kRecordsPerThread = 4096;
constexpr size_t kSummariesPerWrite = size_t{1} << 19;

/// What one thread has gathered from its share of the records.
struct Share {
  Sorter keys;
  /// Keyed by record id.
  Sorter summaries;
  IndexDefinition learnt;
  uint64_t key_count = 0;
};

/// Steps 2 and 3 of `create_indexes`, for the unfinished indexes that one claim owns.
class Build {
 public:
  Build(Catalog& catalog, const Name& name, const UnfinishedWork& work,
        const BuildResources& resources)
      : catalog_(catalog),
        work_(work),
        resources_(resources),
        snapshot_(catalog.store().read()),
        collection_(catalog.get_stored(snapshot_, name)),
        definition_(collection_->definition()) {}

  void run() {
    for (const CollectionIndex& index : collection_->indexes()) {
      if (is_ours(*index.definition)) {
        fill(index);
      }
    }
    resources_.progress.begin("Index Build: applying concurrent writes", 0);
    catalog_.store().write([&](Transaction& transaction) { finish(transaction); },
                           storage::WriteSize::kLarge);
  }

 private:
  bool is_ours(const IndexDefinition& index) const {
    return index.build && index.build->owner == work_.token();
  }

  /// The collection as `transaction` sees it, which must still have all of this build's indexes.
  CollectionPointer current(const Transaction& transaction) const {
    resources_.interrupt.check();
    CollectionPointer collection = catalog_.find(transaction, collection_->name());
    for (const IndexDefinition& index : definition_.indexes) {
      if (is_ours(index) && (!collection || collection->index_with_id(index.id) == nullptr)) {
        fail(Code::kIndexBuildAborted, "{} was dropped or renamed while an index was being built",
             collection_->name().full());
      }
    }
    return collection;
  }

  void gather(const CollectionIndex& index, storage::RecordRange range, Share& share) const {
    storage::RecordCursor cursor(snapshot_, collection_->documents());
    storage::Record records[kRecordsPerRead];
    index::Keys keys;
    std::string id_bytes;
    while (!range.empty()) {
      resources_.interrupt.check();
      const size_t count = cursor.read(range, records);
      for (const storage::Record& record : std::span(records, count)) {
        index.keys_of(bson::View(record.verified_payload().data()), keys);
        add_to_sorter(keys, record.id, share.keys);
        share.key_count += keys.keys().size();
        share.learnt.note_arrays(keys.array_paths());
        if (!keys.summary.empty()) {
          id_bytes.clear();
          append_big_endian(id_bytes, record.id.value);
          share.summaries.add(id_bytes, keys.summary);
        }
      }
      resources_.progress.done.fetch_add(count, std::memory_order_relaxed);
    }
    share.keys.finish();
    share.summaries.finish();
  }

  std::vector<Share> gather(const CollectionIndex& index) const {
    const storage::RecordRange extent =
        storage::RecordCursor(snapshot_, collection_->documents()).extent();
    const uint64_t records = snapshot_.size_of(collection_->documents()).entries;
    const size_t count = std::clamp<size_t>(records / kRecordsPerThread, 1, resources_.threads);
    const size_t budget = resources_.memory_budget / count;
    std::vector<Share> shares;
    shares.reserve(count);
    while (shares.size() < count) {
      shares.push_back({{budget, resources_.interrupt}, {budget / 4, resources_.interrupt}});
    }
    resources_.progress.begin("Index Build: scanning collection", records);
    run_in_parallel(count, [&](size_t share) {
      // A local copy keeps the threads' counters off each other's cache lines.
      Share own = std::move(shares[share]);
      gather(index,
             {extent.begin + extent.size() * share / count,
              extent.begin + extent.size() * (share + 1) / count},
             own);
      shares[share] = std::move(own);
    });
    return shares;
  }

  void fill(const CollectionIndex& index) {
    std::vector<Sorter> keys;
    std::vector<Sorter> summaries;
    uint64_t key_count = 0;
    for (Share& share : gather(index)) {
      keys.push_back(std::move(share.keys));
      summaries.push_back(std::move(share.summaries));
      key_count += share.key_count;
      const std::vector<std::string>& paths = share.learnt.state.array_paths;
      definition_.index_with_id(index.definition->id)
          ->note_arrays(std::vector<std::string_view>(paths.begin(), paths.end()));
    }
    resources_.progress.begin("Index Build: writing sorted keys", key_count);
    const auto begin_write = [&](Transaction& transaction, uint64_t written) {
      current(transaction);
      resources_.progress.done = written;
    };
    const auto refuse = [&](Transaction& /*transaction*/, std::string_view key, RecordId id) {
      storage::RecordCursor records(snapshot_, collection_->documents());
      throw duplicate_key_error(collection_->name(), index,
                                bson::View(records.get(id).payload().data()), key);
    };
    SortedMerge sorted_keys(std::move(keys));
    fill_index(catalog_.store(), index, sorted_keys, {resources_.interrupt, begin_write, refuse});
    SortedMerge sorted_summaries(std::move(summaries));
    fill_summaries(index, sorted_summaries);
  }

  void fill_summaries(const CollectionIndex& index, SortedMerge& summaries) const {
    bool more = summaries.next();
    const auto write_batch = [&](Transaction& transaction) {
      current(transaction);
      const auto writer = index.kind->write_summaries(transaction, index.state());
      for (size_t count = 0; more && count < kSummariesPerWrite; ++count, more = summaries.next()) {
        writer->add({load_big_endian(summaries.key().data())}, summaries.payload());
      }
      writer->flush();
    };
    while (more) {
      catalog_.store().write(write_batch, storage::WriteSize::kLarge);
    }
  }

  /// Takes out the snapshot's keys of every changed record before it puts in any of their present
  /// ones, so that a unique key may have moved from one record to another.
  void catch_up(Transaction& transaction, const CollectionIndex& index, IndexDefinition& learnt) {
    IndexUpdate update(transaction, index);
    storage::RecordCursor changes(transaction, index.definition->build->changes);
    for (const bool adding : {false, true}) {
      storage::RecordCursor records(adding ? transaction : snapshot_, collection_->documents());
      for (auto change = changes.first({}); change; change = changes.first({change->id + 1})) {
        const std::optional<storage::Record> record = records.find(change->id);
        if (!record) {
          continue;
        }
        const std::optional document = bson::View(record->verified_payload().data());
        update.prepare(adding ? std::nullopt : document, adding ? document : std::nullopt);
        if (index.is_unique()) {
          update.for_each_collision([&](std::string_view key, RecordId /*holder*/) {
            throw duplicate_key_error(collection_->name(), index, *document, key);
          });
        }
        update.apply(change->id);
        learnt.note_arrays(update.new_keys().array_paths());
      }
    }
    update.flush();
  }

  void finish(Transaction& transaction) {
    Definition finished = current(transaction)->definition();
    for (const CollectionIndex& index : collection_->indexes()) {
      if (!is_ours(*index.definition)) {
        continue;
      }
      IndexDefinition built = *definition_.index_with_id(index.definition->id);
      catch_up(transaction, index, built);
      transaction.drop(built.build->changes);
      built.build.reset();
      // The first with its name is the index itself, or the old one that a rebuild replaces.
      IndexDefinition& place =
          *std::ranges::find(finished.indexes, built.name(), &IndexDefinition::name);
      if (place.id != built.id) {
        place.drop_tables(transaction);
        std::erase_if(finished.indexes,
                      [&](const IndexDefinition& one) { return one.id == built.id; });
      }
      place = std::move(built);
    }
    catalog_.save(transaction, collection_->name(), finished);
    work_.complete(transaction);
  }

  Catalog& catalog_;
  const UnfinishedWork& work_;
  const BuildResources& resources_;
  Transaction snapshot_;
  CollectionPointer collection_;
  /// The collection's definition in the snapshot, with the arrays that the build has met.
  Definition definition_;
};

/// Step 1. Says whether there is anything to build: on an empty collection there is not.
bool enter_indexes(Catalog& catalog, Transaction& transaction, const Collection& collection,
                   std::span<const bson::Document> specifications, const UnfinishedWork& work,
                   bool even_if_empty) {
  const bool needs_build = even_if_empty || transaction.size_of(collection.documents()).entries > 0;
  Definition definition = collection.definition();
  for (const bson::Document& specification : specifications) {
    IndexDefinition& index = definition.indexes.emplace_back(
        IndexDefinition::create(transaction, specification, collection.documents()));
    if (needs_build) {
      index.build = {work.token(), transaction.create_record_table()};
    }
  }
  catalog.save(transaction, collection.name(), definition);
  if (needs_build) {
    work.record(transaction, nullptr);
  }
  return needs_build;
}

/// Someone else may be building one of the wanted indexes. It counts only once that has succeeded.
bool must_wait(const Collection& collection, std::span<const bson::View> specifications) {
  return std::ranges::any_of(specifications, [&](bson::View specification) {
    const CollectionIndex* index = collection.index_named(specification["name"].as_string());
    return index != nullptr && !index->is_ready();
  });
}

}  // namespace

BuildOutcome create_indexes(Catalog& catalog, const Name& name,
                            std::span<const bson::View> specifications,
                            const BuildResources& resources) {
  const UnfinishedWork work(catalog);
  BuildOutcome outcome;
  bool waiting = true;
  bool needs_build = false;
  const auto enter = [&](Transaction& transaction) {
    outcome.created_collection = !catalog.find(transaction, name);
    const CollectionPointer collection = WriteTarget{catalog, transaction}.open_or_create(name);
    const std::vector<bson::Document> missing = missing_indexes(*collection, specifications);
    outcome.indexes_before = collection->indexes().size();
    outcome.indexes_after = outcome.indexes_before + missing.size();
    waiting = must_wait(*collection, specifications);
    needs_build = !waiting && !missing.empty() &&
                  enter_indexes(catalog, transaction, *collection, missing, work, false);
  };
  catalog.store().write(enter);
  while (waiting) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    resources.interrupt.check();
    reclaim_abandoned_work(catalog);
    catalog.store().write(enter);
  }
  if (needs_build) {
    Build(catalog, name, work, resources).run();
  }
  return outcome;
}

void rebuild_index(Catalog& catalog, const Name& name, std::string_view index_name,
                   const BuildResources& resources) {
  const UnfinishedWork work(catalog);
  catalog.store().write([&](Transaction& transaction) {
    const CollectionPointer collection = catalog.get_stored(transaction, name);
    const CollectionIndex* old = collection->index_named(index_name);
    if (old == nullptr) {
      fail(Code::kIndexNotFound, "index not found with name [{}]", index_name);
    }
    enter_indexes(catalog, transaction, *collection, {&old->definition->specification, 1}, work,
                  true);
  });
  Build(catalog, name, work, resources).run();
}

}  // namespace sheaf::catalog
