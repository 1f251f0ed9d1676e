#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "query/stream.h"

namespace sheaf::query {

/// Copies of foreign documents in memory, found by the key bytes of their join values.
/// Once finished it is immutable, and threads share it.
class JoinTable {
 public:
  /// Matches come in the order of their ids, or else in that of `add`.
  explicit JoinTable(bool orders_by_id) : orders_by_id_(orders_by_id) {}

  /// Adds a document, which then gets its keys from `add_key`.
  void add(bson::View document, storage::RecordId id);
  void add_key(std::string_view key);

  /// Ends the adding.
  void finish();

  /// The documents that have `key`.
  std::span<const bson::View> find(std::string_view key) const {
    const auto found = groups_.find({key.data(), key.size()});
    return found == groups_.end() ? std::span<const bson::View>() : group(found->second);
  }

  /// Replaces `matches` with the documents that have any of `keys`, each once.
  void find_any(std::span<const std::string> keys, std::vector<bson::View>& matches) const;

  /// Roughly the bytes held once it is finished.
  size_t memory() const;

 private:
  struct Link {
    uint32_t group;
    bson::View document;
  };

  std::span<const bson::View> group(uint32_t number) const {
    return std::span(matches_).subspan(starts_[number], starts_[number + 1] - starts_[number]);
  }

  /// Each document lies behind the number that says where it comes among matches.
  Arena documents_;
  Arena keys_;
  uint64_t count_ = 0;
  bson::View latest_;
  absl::flat_hash_map<absl::string_view, uint32_t> groups_;
  std::vector<Link> links_;
  /// Group `n` has `matches_` from `starts_[n]` up to `starts_[n + 1]`.
  std::vector<uint32_t> starts_;
  std::vector<bson::View> matches_;
  bool orders_by_id_;
};

}  // namespace sheaf::query
