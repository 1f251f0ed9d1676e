#include <future>

#include "catalog/index_fill.h"
#include "catalog/unfinished_work.h"
#include "catalog/writer.h"
#include "commands/load/strategy.h"

namespace sheaf::commands {
namespace {

using storage::RecordId;
using storage::Transaction;

/// Each batch is one commit. Two are in memory: one being filled, and one being written.
constexpr size_t kBatchBytes = 16 * limits::kMebibyte;

/// Each document after its record id.
using Batch = std::string;

}  // namespace

/// A document's record id is its ordinal plus one.
class BulkLoad::Strategy::NewCollection : public Strategy {
 public:
  NewCollection(EngineState& engine, LoadOptions options)
      : Strategy(engine, std::move(options)),
        id_keys_(engine.tuning.memory_budget / 2, never_interrupted_) {}

  void add(std::span<const bson::View> documents) override {
    for (const bson::View document : documents) {
      try {
        const bson::View prepared = catalog::prepare_for_insert(document, scratch_);
        append_little_endian(filling_, added_ + 1);
        filling_.append(prepared.bytes());
        ++result_.applied;
      } catch (const Error& refusal) {
        reject(added_, refusal);
      }
      ++added_;
      if (filling_.size() >= kBatchBytes) {
        wait_for_writer();
        std::swap(filling_, writing_);
        filling_.clear();
        filling_.reserve(kBatchBytes + limits::kMebibyte);
        writer_ = std::async(std::launch::async, [this] { write(writing_); });
      }
    }
  }

  LoadResult commit() override {
    wait_for_writer();
    write(filling_);
    fill_id_index();
    const auto name_it = [&](Transaction& transaction) {
      if (!options_.drop && engine_.catalog.find(transaction, name_)) {
        fail(Code::kNamespaceExists, "{} was created during the load; run it again", name_.full());
      }
      engine_.catalog.replace(transaction, name_, hidden_->definition());
      work_->complete(transaction);
    };
    engine_.store.write(name_it, storage::WriteSize::kLarge);
    return result();
  }

 private:
  void wait_for_writer() {
    if (writer_.valid()) {
      writer_.get();
    }
  }

  void write(const Batch& batch) {
    if (!work_) {
      work_.emplace(engine_.catalog);
    }
    const bool is_first = !hidden_;
    const auto append = [&](Transaction& transaction) {
      if (is_first) {
        hidden_.emplace(name_, catalog::Definition::create(transaction, options_.creation_options));
        work_->record(transaction, &hidden_->definition());
      }
      storage::RecordCursor records(transaction, hidden_->documents());
      index::Keys keys;
      for (const char* next = batch.data(); next != batch.data() + batch.size();) {
        const RecordId id{load<uint64_t>(next)};
        const bson::View document(next + sizeof id);
        next += sizeof id + document.size();
        records.append(id, document.bytes());
        hidden_->indexes().front().keys_of(document, keys);
        catalog::add_to_sorter(keys, id, id_keys_);
      }
    };
    engine_.store.write(append, storage::WriteSize::kLarge);
    catalog::let_other_processes_write(engine_.store);
  }

  void fill_id_index() {
    const catalog::CollectionIndex& index = hidden_->indexes().front();
    const auto drop_repeat = [&](Transaction& transaction, std::string_view key, RecordId id) {
      storage::RecordCursor records(transaction, hidden_->documents());
      const bson::View document(records.get(id).verified_payload().data());
      reject(id.value - 1, catalog::duplicate_key_error(name_, index, document, key));
      records.erase(id);
      --result_.applied;
    };
    SortedMerge keys = SortedMerge::of(std::move(id_keys_));
    catalog::fill_index(engine_.store, index, keys,
                        {never_interrupted_, [](Transaction&, uint64_t) {}, drop_repeat});
  }

  /// Nothing touches the store before the first batch is full, so a small load that fails creates
  /// no file.
  std::optional<catalog::UnfinishedWork> work_;
  std::optional<catalog::Collection> hidden_;
  Sorter id_keys_;
  bson::Builder scratch_;
  uint64_t added_ = 0;
  Batch filling_;
  Batch writing_;
  /// Last, so that it is waited for before anything that it uses is destroyed.
  std::future<void> writer_;
};

std::unique_ptr<BulkLoad::Strategy> BulkLoad::Strategy::into_new_collection(EngineState& engine,
                                                                            LoadOptions options) {
  return std::make_unique<NewCollection>(engine, std::move(options));
}

}  // namespace sheaf::commands
