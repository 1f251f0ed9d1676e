#include "query/access/record_set.h"

#include <algorithm>
#include <bit>

namespace sheaf::query {

void RecordSet::turn_to(uint64_t number) {
  const auto [place, is_new] = positions_.try_emplace(number, pages_.size());
  if (is_new) {
    pages_.emplace_back();
  }
  last_number_ = number;
  last_position_ = place->second;
}

std::vector<storage::RecordId> RecordSet::in_order() const {
  std::vector<std::pair<uint64_t, size_t>> pages(positions_.begin(), positions_.end());
  std::ranges::sort(pages);
  std::vector<storage::RecordId> ids;
  for (const auto& [number, position] : pages) {
    uint64_t first = number * kIdsPerPage;
    for (uint64_t word : pages_[position]) {
      for (; word != 0; word &= word - 1) {
        ids.push_back({first + std::countr_zero(word)});
      }
      first += 64;
    }
  }
  return ids;
}

}  // namespace sheaf::query
