#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace sheaf {

/// Hands out unaligned bytes that all live until `clear`. Moving it keeps them in place.
class Arena {
 public:
  char* allocate(size_t size) {
    if (size > remaining_ || blocks_.empty()) [[unlikely]] {
      grow(size);
    }
    char* bytes = blocks_.back().get() + block_size_ - remaining_;
    remaining_ -= size;
    return bytes;
  }

  std::string_view copy(std::string_view bytes) {
    char* target = allocate(bytes.size());
    bytes.copy(target, bytes.size());
    return {target, bytes.size()};
  }

  /// Bytes handed out since the last `clear`, with what was lost at the ends of blocks.
  size_t size() const { return blocks_.empty() ? 0 : retired_size_ + block_size_ - remaining_; }

  /// Invalidates everything handed out, and keeps one block for what comes next.
  void clear();

 private:
  void grow(size_t size);

  std::vector<std::unique_ptr<char[]>> blocks_;
  size_t block_size_ = 0;
  size_t remaining_ = 0;
  size_t retired_size_ = 0;
};

}  // namespace sheaf
