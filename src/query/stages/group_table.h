#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "query/stages/group.h"

namespace sheaf::query {

/// The key bytes of a group's `_id`, with their hash.
struct GroupKey {
  GroupKey() = default;
  explicit GroupKey(std::string_view key);

  std::string_view bytes;
  uint32_t hash = 0;
};

/// Groups in memory, numbered from 0 in the order in which they were added.
///
/// With many groups a look-up waits for memory twice, for the slot and then for the key. The table
/// is open-addressed by hand so that a caller can start both waits early, for many keys at once.
class GroupTable {
 public:
  explicit GroupTable(std::span<const GroupField> fields);

  size_t size() const { return groups_.size(); }
  /// Roughly the bytes held.
  size_t memory() const;

  void prefetch_slot(const GroupKey& key) const { __builtin_prefetch(&slots_[key.hash & mask_]); }
  void prefetch_key(const GroupKey& key) const {
    __builtin_prefetch(slots_[next_with_hash(key.hash, key.hash)].key);
  }

  std::optional<uint32_t> find(const GroupKey& key) const {
    for (size_t place = next_with_hash(key.hash, key.hash); slots_[place].key != nullptr;
         place = next_with_hash(key.hash, place + 1)) {
      if (stored_key(slots_[place].key) == key.bytes) {
        return slots_[place].group;
      }
    }
    return std::nullopt;
  }
  /// No group has `key` yet.
  uint32_t add(const GroupKey& key, bson::Value id, expr::Context& context);

  void accumulate(uint32_t group, bson::View document, expr::Context& context) {
    for (const auto& states : states_) {
      states->accumulate(group, document, context);
    }
  }

  /// Folds a group of `later` into `group`, and marks it as absorbed there.
  void absorb(uint32_t group, GroupTable& later, uint32_t later_group);

  GroupKey key(uint32_t group) const;
  bson::Value id(uint32_t group) const { return groups_[group].id; }
  bool is_absorbed(uint32_t group) const { return groups_[group].id.is_missing(); }

  /// Appends the fields of the group's document.
  void write(uint32_t group, expr::Context& context, bson::Builder& output);

 private:
  /// `key` points to a 32-bit length and then the bytes, and is null in an empty slot.
  struct Slot {
    const char* key = nullptr;
    uint32_t hash = 0;
    uint32_t group = 0;
  };

  struct Group {
    const char* key;
    bson::Value id;
  };

  static std::string_view stored_key(const char* key) {
    return {key + sizeof(uint32_t), load<uint32_t>(key)};
  }

  /// The first slot from `place` on that is empty or has `hash`.
  size_t next_with_hash(uint32_t hash, size_t place) const {
    for (place &= mask_; slots_[place].key != nullptr && slots_[place].hash != hash;) {
      place = (place + 1) & mask_;
    }
    return place;
  }

  void place(const Slot& slot);

  std::span<const GroupField> fields_;
  std::vector<Slot> slots_;
  size_t mask_;
  std::vector<Group> groups_;
  std::vector<std::unique_ptr<expr::GroupStates>> states_;
  Arena arena_;
};

}  // namespace sheaf::query
