#include "query/stages/group_table.h"

namespace sheaf::query {

GroupTable::GroupTable(std::span<const GroupField> fields) : fields_(fields) {
  for (const GroupField& field : fields) {
    states_.push_back(field.accumulator->make_states());
  }
}

size_t GroupTable::memory() const {
  size_t bytes = arena_.size() + groups_.capacity() * sizeof(Group) +
                 numbers_.capacity() * sizeof(decltype(numbers_)::value_type);
  for (const auto& states : states_) {
    bytes += states->memory();
  }
  return bytes;
}

uint32_t GroupTable::add(std::string_view key, bson::Value id, expr::Context& context) {
  const auto number = static_cast<uint32_t>(groups_.size());
  const Group& group = groups_.emplace_back(Group{arena_.copy(key), id.copy_to(arena_)});
  numbers_.try_emplace({group.key.data(), group.key.size()}, number);
  for (const auto& states : states_) {
    states->add_group(group.id, context);
  }
  return number;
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
