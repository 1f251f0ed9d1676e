#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "query/stages/group.h"

namespace sheaf::query {

/// Groups in memory, numbered from 0, and found by the key bytes of their `_id`.
class GroupTable {
 public:
  explicit GroupTable(std::span<const GroupField> fields);

  size_t size() const { return groups_.size(); }
  /// Roughly the bytes held.
  size_t memory() const;

  std::optional<uint32_t> find(std::string_view key) const {
    const auto found = numbers_.find({key.data(), key.size()});
    return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
  }
  /// No group has `key` yet.
  uint32_t add(std::string_view key, bson::Value id, expr::Context& context);

  void accumulate(uint32_t group, bson::View document, expr::Context& context) {
    for (const auto& states : states_) {
      states->accumulate(group, document, context);
    }
  }

  /// Folds a group of `later` into `group`, and marks it as absorbed there.
  void absorb(uint32_t group, GroupTable& later, uint32_t later_group);

  std::string_view key(uint32_t group) const { return groups_[group].key; }
  bson::Value id(uint32_t group) const { return groups_[group].id; }
  bool is_absorbed(uint32_t group) const { return groups_[group].id.is_missing(); }

  /// Appends the fields of the group's document.
  void write(uint32_t group, expr::Context& context, bson::Builder& output);

 private:
  struct Group {
    std::string_view key;
    bson::Value id;
  };

  std::span<const GroupField> fields_;
  absl::flat_hash_map<absl::string_view, uint32_t> numbers_;
  std::vector<Group> groups_;
  std::vector<std::unique_ptr<expr::GroupStates>> states_;
  Arena arena_;
};

}  // namespace sheaf::query
