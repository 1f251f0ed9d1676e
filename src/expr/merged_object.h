#pragma once

#include <map>
#include <string>
#include <vector>

#include "bson/builder.h"

namespace sheaf::expr {

/// Fields in the order of their first appearance, each with the last value that it was given.
/// It copies what it keeps.
class MergedObject {
 public:
  void set(std::string_view name, bson::Value value) {
    const auto [entry, is_new] = positions_.try_emplace(std::string(name), fields_.size());
    if (is_new) {
      fields_.emplace_back(name, bson::OwnedValue());
      memory_ += 2 * name.size() + 2 * sizeof(fields_.front());
    }
    bson::OwnedValue& slot = fields_[entry->second].second;
    memory_ += value.encoded_size() - slot.get().encoded_size();
    slot.assign(value);
  }

  void set_all(bson::View document) {
    for (const auto& [name, value] : document) {
      set(name, value);
    }
  }

  bson::View finish(Arena& arena) const {
    bson::Builder result;
    for (const auto& [name, value] : fields_) {
      result.append(name, value.get());
    }
    return result.finish(arena);
  }

  size_t memory() const { return memory_; }

 private:
  std::map<std::string, size_t, std::less<>> positions_;
  std::vector<std::pair<std::string, bson::OwnedValue>> fields_;
  size_t memory_ = 0;
};

}  // namespace sheaf::expr
