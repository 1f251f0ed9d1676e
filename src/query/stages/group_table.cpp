#include "query/stages/group_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace sheaf::query {
namespace {

constexpr size_t kFirstSlots = 64;

}  // namespace

GroupKey::GroupKey(std::string_view key)
    : bytes(key), hash(static_cast<uint32_t>(XXH3_64bits(key.data(), key.size()))) {}

GroupTable::GroupTable(std::span<const GroupField> fields)
    : fields_(fields), slots_(kFirstSlots), mask_(kFirstSlots - 1) {
  for (const GroupField& field : fields) {
    states_.push_back(field.accumulator->make_states());
  }
}

size_t GroupTable::memory() const {
  size_t bytes = arena_.size() + groups_.size() * sizeof(Group) + slots_.size() * sizeof(Slot);
  for (const auto& states : states_) {
    bytes += states->memory();
  }
  return bytes;
}

void GroupTable::place(const Slot& slot) {
  size_t position = slot.hash & mask_;
  while (slots_[position].key != nullptr) {
    position = (position + 1) & mask_;
  }
  slots_[position] = slot;
}

uint32_t GroupTable::add(const GroupKey& key, bson::Value id, expr::Context& context) {
  if (groups_.size() * 3 >= slots_.size() * 2) {
    mask_ = mask_ * 2 + 1;
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(mask_ + 1))) {
      if (slot.key != nullptr) {
        place(slot);
      }
    }
  }
  char* stored = arena_.allocate(sizeof(uint32_t) + key.bytes.size());
  store(stored, static_cast<uint32_t>(key.bytes.size()));
  key.bytes.copy(stored + sizeof(uint32_t), key.bytes.size());

  const auto number = static_cast<uint32_t>(groups_.size());
  place({stored, key.hash, number});
  groups_.push_back({stored, id.copy_to(arena_)});
  for (const auto& states : states_) {
    states->add_group(groups_.back().id, context);
  }
  return number;
}

GroupKey GroupTable::key(uint32_t group) const {
  return GroupKey(stored_key(groups_[group].key));
}

void GroupTable::absorb(uint32_t group, GroupTable& later, uint32_t later_group) {
  for (size_t field = 0; field < states_.size(); ++field) {
    states_[field]->merge(group, *later.states_[field], later_group);
  }
  later.groups_[later_group].id = {};
}

void GroupTable::write(uint32_t group, expr::Context& context, bson::Builder& output) {
  output.append("_id", id(group));
  for (size_t field = 0; field < states_.size(); ++field) {
    output.append(fields_[field].name, states_[field]->result(group, context));
  }
}

}  // namespace sheaf::query
