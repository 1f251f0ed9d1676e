#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"

namespace sheaf::index {

/// All that one document contributes to one index. Reused from document to document.
class Keys {
 public:
  struct Key {
    std::string_view bytes;
    /// The 16 bits of the entry that the index kind owns.
    uint16_t tag;

    auto operator<=>(const Key&) const = default;
  };

  /// The tag that means "only the document can tell". Of repeats of a key, the greatest tag stays.
  static constexpr uint16_t kFetchTag = 0xFFFF;

  /// Copies `bytes`, which are not empty. Throws past `limits::kIndexKeysPerDocument`.
  void add(std::string_view bytes, uint16_t tag);

  /// Records that the document has an array at `path`, which limits what the planner may assume.
  void note_array(std::string_view path);

  /// What the document adds to the index's summaries; see SummaryWriter.
  std::string summary;

  /// Room for building a key, so that `emit_keys` need not allocate.
  std::string scratch;

  /// Sorts the keys and removes repeats.
  void finish();
  void clear();

  std::span<const Key> keys() const { return keys_; }
  std::span<const std::string_view> array_paths() const { return array_paths_; }
  Arena& arena() { return arena_; }

 private:
  Arena arena_;
  std::vector<Key> keys_;
  std::vector<std::string_view> array_paths_;
};

}  // namespace sheaf::index
