#include "catalog/index_fill.h"

#include <thread>

#include "storage/entry_cursor.h"

namespace sheaf::catalog {
namespace {

/// How long one write may append before it commits.
constexpr double kWriteSeconds = 0.06;
constexpr size_t kEntriesPerAppend = 4096;
constexpr uint64_t kEntriesPerClockReading = 8192;

class Filler {
 public:
  Filler(const CollectionIndex& index, SortedMerge& keys, const FillHooks& hooks)
      : index_(index), unique_(index.is_unique()), keys_(keys), hooks_(hooks), more_(keys.next()) {}

  bool has_more() const { return more_; }

  void write_batch(storage::Transaction& transaction) {
    hooks_.begin_write(transaction, written_);
    storage::EntryCursor cursor(transaction, index_.state().entries);
    const Stopwatch elapsed;
    while (more_ && (++written_ % kEntriesPerClockReading != 0 || may_go_on(elapsed))) {
      const storage::Entry entry = entry_of(keys_);
      if (keys_.key() != key_) {
        append(cursor);
        key_.assign(keys_.key());
        continues_key_ = false;
        entries_.push_back(entry);
      } else if (unique_) {
        hooks_.on_duplicate(transaction, key_, entry.id());
      } else if (entries_.push_back(entry); entries_.size() == kEntriesPerAppend) {
        append(cursor);
      }
      more_ = keys_.next();
    }
    append(cursor);
  }

 private:
  bool may_go_on(const Stopwatch& elapsed) const {
    hooks_.interrupt.check();
    return elapsed.seconds() < kWriteSeconds;
  }

  void append(storage::EntryCursor& cursor) {
    if (!entries_.empty()) {
      cursor.append(key_, entries_, std::exchange(continues_key_, true));
      entries_.clear();
    }
  }

  const CollectionIndex& index_;
  bool unique_;
  SortedMerge& keys_;
  const FillHooks& hooks_;
  bool more_;
  uint64_t written_ = 0;
  std::string key_;
  bool continues_key_ = false;
  std::vector<storage::Entry> entries_;
};

}  // namespace

void add_to_sorter(const index::Keys& keys, storage::RecordId id, Sorter& sorter) {
  for (const index::Keys::Key& key : keys.keys()) {
    const storage::Entry entry(id, key.tag);
    sorter.add(key.bytes, {reinterpret_cast<const char*>(&entry.bits), sizeof entry.bits});
  }
}

void fill_index(storage::Store& store, const CollectionIndex& index, SortedMerge& keys,
                const FillHooks& hooks) {
  for (Filler filler(index, keys, hooks); filler.has_more(); let_other_processes_write(store)) {
    store.write([&](storage::Transaction& transaction) { filler.write_batch(transaction); },
                storage::WriteSize::kLarge);
  }
}

void let_other_processes_write(storage::Store& store) {
  if (!store.file().is_alone()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace sheaf::catalog
