#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <vector>

#include "storage/format.h"

namespace sheaf::query {

/// A set of record ids, as a bitmap of which only the pages that are in use exist.
class RecordSet {
 public:
  /// Says whether `id` is new.
  bool insert(storage::RecordId id) {
    if (id.value / kIdsPerPage != last_number_) {
      turn_to(id.value / kIdsPerPage);
    }
    uint64_t& word = pages_[last_position_][word_of(id)];
    return (std::exchange(word, word | bit_of(id)) & bit_of(id)) == 0;
  }

  bool contains(storage::RecordId id) const {
    const auto found = positions_.find(id.value / kIdsPerPage);
    return found != positions_.end() && (pages_[found->second][word_of(id)] & bit_of(id)) != 0;
  }

  std::vector<storage::RecordId> in_order() const;

 private:
  static constexpr uint64_t kIdsPerPage = 1024;
  using Page = std::array<uint64_t, kIdsPerPage / 64>;

  static size_t word_of(storage::RecordId id) { return id.value % kIdsPerPage / 64; }
  static uint64_t bit_of(storage::RecordId id) { return uint64_t{1} << id.value % 64; }

  void turn_to(uint64_t number);

  absl::flat_hash_map<uint64_t, size_t> positions_;
  std::vector<Page> pages_;
  uint64_t last_number_ = UINT64_MAX;
  size_t last_position_ = 0;
};

}  // namespace sheaf::query
