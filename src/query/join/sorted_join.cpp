#include "query/join/sorted_join.h"

namespace sheaf::query {
namespace {

/// The local rows and three sorters hold memory at the same time.
constexpr size_t kHolders = 4;

}  // namespace

SortedJoin::SortedJoin(const Stream& owner)
    : owner_(owner),
      rows_(owner, owner.execution().tuning.memory_budget / kHolders),
      local_keys_(make_sorter()) {}

Sorter SortedJoin::make_sorter() const {
  return {owner_.execution().tuning.memory_budget / kHolders, owner_.execution().interrupt()};
}

std::unique_ptr<SortedMerge> SortedJoin::read(Sorter sorter) const {
  sorter.finish();
  owner_.note(Counter::kSpilledBytes, sorter.spilled_bytes());
  std::vector<Sorter> sorters;
  sorters.push_back(std::move(sorter));
  return std::make_unique<SortedMerge>(std::move(sorters));
}

void SortedJoin::add(const Row& row, std::span<const std::string> keys) {
  rows_.add(row);
  std::string position;
  append_big_endian(position, position_++);
  for (const std::string& key : keys) {
    local_keys_.add(key, position);
  }
}

StreamPointer SortedJoin::finish(const ForeignSide& foreign) {
  Sorter foreign_keys = make_sorter();
  std::string bytes;
  uint64_t rank = 0;
  foreign.scan([&](const Row& row, std::span<const std::string> keys) {
    bytes.clear();
    append_big_endian(bytes, rank++);
    bytes.append(row.document.bytes());
    for (const std::string& key : keys) {
      foreign_keys.add(key, bytes);
    }
  });
  const auto locals = read(std::move(local_keys_));
  const auto foreigns = read(std::move(foreign_keys));
  // A pair's key is the local position and then the foreign rank.
  Sorter pairs = make_sorter();
  std::string key;
  std::vector<uint64_t> positions;
  for (bool has_local = locals->next(); foreigns->next();) {
    owner_.execution().interrupt().check();
    if (foreigns->key() != key) {
      key = foreigns->key();
      positions.clear();
      for (; has_local && locals->key() <= key; has_local = locals->next()) {
        if (locals->key() == key) {
          positions.push_back(load_big_endian(locals->payload().data()));
        }
      }
    }
    for (const uint64_t position : positions) {
      bytes.clear();
      append_big_endian(bytes, position);
      bytes.append(foreigns->payload().substr(0, sizeof rank));
      pairs.add(bytes, foreigns->payload().substr(sizeof rank));
    }
  }
  pairs_ = read(std::move(pairs));
  has_pair_ = pairs_->next();
  position_ = 0;
  return rows_.replay();
}

std::span<const bson::View> SortedJoin::next_matches() {
  arena_.clear();
  matches_.clear();
  std::optional<uint64_t> previous;
  for (; has_pair_ && load_big_endian(pairs_->key().data()) == position_;
       has_pair_ = pairs_->next()) {
    const uint64_t rank = load_big_endian(pairs_->key().data() + sizeof position_);
    if (std::exchange(previous, rank) != rank) {
      matches_.push_back(bson::View(pairs_->payload().data()).copy_to(arena_));
    }
  }
  ++position_;
  return matches_;
}

}  // namespace sheaf::query
