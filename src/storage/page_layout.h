#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"

/// The bytes of a page, as version 1 of LMDB's format lays them out on a 64-bit machine.
namespace sheaf::storage::layout {

inline constexpr size_t kPageHeaderBytes = 16;
inline constexpr size_t kNodeHeaderBytes = 8;
inline constexpr uint64_t kHeaderPages = 2;
inline constexpr size_t kDeepestTree = 32;

// The flags of a page.
inline constexpr uint16_t kBranch = 0x01;
inline constexpr uint16_t kLeaf = 0x02;
inline constexpr uint16_t kOverflow = 0x04;
inline constexpr uint16_t kDirty = 0x10;
/// A leaf of equally long keys, without nodes.
inline constexpr uint16_t kPacked = 0x20;
/// A leaf inside a node.
inline constexpr uint16_t kEmbedded = 0x40;

// The flags of a node in a leaf.
inline constexpr uint16_t kValueOverflows = 0x01;
inline constexpr uint16_t kValueIsTree = 0x02;
inline constexpr uint16_t kValueIsDuplicates = 0x04;

struct Node {
  std::string_view key;
  /// In a leaf, the bytes that stand for the value there.
  std::string_view value;
  uint32_t value_size = 0;
  uint16_t flags = 0;

  /// In a branch, the fields for the size and the flags hold a page number.
  uint64_t child() const { return uint64_t{flags} << 32 | value_size; }
  size_t footprint() const {
    return (kNodeHeaderBytes + key.size() + value.size() + 1) & ~size_t{1};
  }
};

/// At least `kPageHeaderBytes` of untrusted bytes.
struct Page {
  std::string_view bytes;

  uint64_t number() const { return load<uint64_t>(bytes.data()); }
  uint16_t packed_key_size() const { return load<uint16_t>(bytes.data() + 8); }
  uint16_t flags() const { return load<uint16_t>(bytes.data() + 10); }
  /// The free space lies between these two offsets.
  size_t lower() const { return load<uint16_t>(bytes.data() + 12); }
  size_t upper() const { return load<uint16_t>(bytes.data() + 14); }
  uint32_t overflow_pages() const { return load<uint32_t>(bytes.data() + 12); }

  size_t count() const {
    return (std::clamp(lower(), kPageHeaderBytes, bytes.size()) - kPageHeaderBytes) / 2;
  }

  /// Nothing if it does not lie within the page.
  std::optional<Node> node(size_t index, bool in_branch) const {
    const size_t start = load<uint16_t>(bytes.data() + kPageHeaderBytes + 2 * index);
    if (start < kPageHeaderBytes || start % 2 != 0 || start + kNodeHeaderBytes > bytes.size()) {
      return std::nullopt;
    }
    const std::string_view rest = bytes.substr(start + kNodeHeaderBytes);
    Node found{.value_size = load<uint32_t>(bytes.data() + start),
               .flags = load<uint16_t>(bytes.data() + start + 4)};
    const size_t key_size = load<uint16_t>(bytes.data() + start + 6);
    const size_t inline_size = in_branch                              ? 0
                               : (found.flags & kValueOverflows) != 0 ? sizeof(uint64_t)
                                                                      : found.value_size;
    if (key_size + inline_size > rest.size()) {
      return std::nullopt;
    }
    found.key = rest.substr(0, key_size);
    found.value = rest.substr(key_size, inline_size);
    return found;
  }
};

}  // namespace sheaf::storage::layout
