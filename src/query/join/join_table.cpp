#include "query/join/join_table.h"

#include <algorithm>
#include <numeric>

namespace sheaf::query {
namespace {

using bson::View;

uint64_t rank_of(View document) {
  return load<uint64_t>(document.data() - sizeof(uint64_t));
}

}  // namespace

void JoinTable::add(View document, storage::RecordId id) {
  char* bytes = documents_.allocate(sizeof(uint64_t) + document.size());
  store<uint64_t>(bytes, orders_by_id_ ? id.value : count_++);
  document.bytes().copy(bytes + sizeof(uint64_t), document.size());
  latest_ = View(bytes + sizeof(uint64_t));
}

void JoinTable::add_key(std::string_view key) {
  const absl::string_view wanted(key.data(), key.size());
  const auto entry = groups_.lazy_emplace(wanted, [&](const auto& construct) {
    construct(absl::string_view(keys_.copy(key).data(), key.size()), starts_.size());
    starts_.push_back(0);
  });
  ++starts_[entry->second];
  links_.push_back({entry->second, latest_});
}

void JoinTable::finish() {
  if (orders_by_id_) {
    std::ranges::sort(links_, {}, [](const Link& link) { return rank_of(link.document); });
  }
  // A counting sort by group, which fills each from its end and so leaves its start.
  starts_.push_back(0);
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  matches_.resize(links_.size());
  for (auto link = links_.rbegin(); link != links_.rend(); ++link) {
    matches_[--starts_[link->group]] = link->document;
  }
  links_ = std::vector<Link>();
}

void JoinTable::find_any(std::span<const std::string> keys, std::vector<View>& matches) const {
  matches.clear();
  for (const std::string& key : keys) {
    const std::span<const View> found = find(key);
    matches.append_range(found);
  }
  if (keys.size() > 1) {
    std::ranges::sort(matches, {}, rank_of);
    matches.erase(std::ranges::unique(matches, {}, &View::data).begin(), matches.end());
  }
}

size_t JoinTable::memory() const {
  return documents_.size() + keys_.size() + starts_.capacity() * sizeof(uint32_t) +
         groups_.capacity() * sizeof(decltype(groups_)::value_type) +
         links_.capacity() * sizeof(Link) + links_.size() * sizeof(View);
}

}  // namespace sheaf::query
