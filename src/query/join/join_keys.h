#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "bson/key.h"
#include "expr/path.h"

namespace sheaf::query {

/// The values by which one document joins, with their key bytes. It is reused from row to row.
class JoinKeys {
 public:
  explicit JoinKeys(const bson::Collator* collator) : collator_(collator) {}

  void clear() { values_.clear(); }

  /// Missing joins as null. `value` must outlive its use here.
  void add(bson::Value value) {
    values_.push_back(value.is_nullish() ? bson::Value::null() : value);
    if (keys_.size() < values_.size()) {
      keys_.emplace_back();
    }
    std::string& key = keys_[values_.size() - 1];
    key.clear();
    bson::append_key(key, values_.back(), collator_);
  }

  std::span<const bson::Value> values() const { return values_; }

  /// Sorted, and without repeats.
  std::span<const std::string> keys() {
    const std::span keys = std::span(keys_).first(values_.size());
    if (keys.size() <= 1) {
      return keys;
    }
    std::ranges::sort(keys);
    // Swapping instead of overwriting keeps the repeats, so that a second call gives the same.
    size_t kept = 1;
    for (std::string& key : keys.subspan(1)) {
      if (key != keys[kept - 1]) {
        key.swap(keys[kept++]);
      }
    }
    return keys.first(kept);
  }

 private:
  const bson::Collator* collator_;
  std::vector<bson::Value> values_;
  std::vector<std::string> keys_;
};

}  // namespace sheaf::query
