#include "catalog/held_entries.h"

#include "base/limits.h"
#include "catalog/index_fill.h"

namespace sheaf::catalog {
namespace {

constexpr size_t kMostHeldBytes = 8 * limits::kMebibyte;
/// What the sorter needs for an entry, beside its key.
constexpr size_t kBytesPerHeldEntry = 48;

}  // namespace

void HeldEntries::add(const index::Keys& keys, storage::RecordId id) {
  if (!sorter_) {
    sorter_.emplace(SIZE_MAX, never_interrupted_);
  }
  add_to_sorter(keys, id, *sorter_);
  for (const index::Keys::Key& key : keys.keys()) {
    bytes_ += key.bytes.size() + kBytesPerHeldEntry;
  }
}

bool HeldEntries::is_full() const {
  return bytes_ > kMostHeldBytes;
}

void HeldEntries::write_to(storage::EntryCursor& cursor) {
  if (!sorter_) {
    return;
  }
  SortedMerge sorted = SortedMerge::of(*std::exchange(sorter_, std::nullopt));
  bytes_ = 0;
  std::string key;
  std::vector<storage::Entry> others;
  for (bool more = sorted.next(); more; others.clear()) {
    key = sorted.key();
    cursor.insert(key, entry_of(sorted));
    while ((more = sorted.next()) && sorted.key() == key) {
      others.push_back(entry_of(sorted));
    }
    cursor.append(key, others, true);
  }
}

}  // namespace sheaf::catalog
