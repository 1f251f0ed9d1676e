#include "index/keys.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace sheaf::index {

void Keys::add(std::string_view bytes, uint16_t tag) {
  if (keys_.size() >= limits::kIndexKeysPerDocument ||
      arena_.size() > limits::kIndexKeyBytesPerDocument) [[unlikely]] {
    fail(Code::kCannotBuildIndexKeys, "one document may give an index at most {} keys and {} MB",
         limits::kIndexKeysPerDocument, limits::kIndexKeyBytesPerDocument / limits::kMebibyte);
  }
  keys_.push_back({arena_.copy(bytes), tag});
}

void Keys::note_array(std::string_view path) {
  if (array_paths_.empty() || array_paths_.back() != path) {
    array_paths_.push_back(arena_.copy(path));
  }
}

void Keys::finish() {
  if (keys_.size() < 2) {
    return;
  }
  std::ranges::sort(keys_, [](const Key& left, const Key& right) {
    const int order = left.bytes.compare(right.bytes);
    return order != 0 ? order < 0 : left.tag > right.tag;
  });
  keys_.erase(std::ranges::unique(keys_, {}, &Key::bytes).begin(), keys_.end());
}

void Keys::clear() {
  arena_.clear();
  keys_.clear();
  array_paths_.clear();
  summary.clear();
}

}  // namespace sheaf::index
