#include "base/arena.h"

#include <algorithm>

namespace sheaf {
namespace {

constexpr size_t kSmallestBlock = 512;
constexpr size_t kLargestBlock = size_t{256} * 1024;

}  // namespace

void Arena::grow(size_t size) {
  retired_size_ = blocks_.empty() ? 0 : retired_size_ + block_size_;
  block_size_ = std::max(size, std::clamp(block_size_ * 2, kSmallestBlock, kLargestBlock));
  remaining_ = block_size_;
  blocks_.push_back(std::make_unique_for_overwrite<char[]>(block_size_));
}

void Arena::clear() {
  if (blocks_.size() > 1) {
    blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  }
  remaining_ = block_size_;
  retired_size_ = 0;
}

}  // namespace sheaf
