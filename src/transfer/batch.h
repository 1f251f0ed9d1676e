#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bson/view.h"

namespace sheaf::transfer {

/// Appends a view of each of the documents that lie end to end in `packed`.
inline void unpack(std::string_view packed, std::vector<bson::View>& documents) {
  for (; !packed.empty(); packed.remove_prefix(documents.back().size())) {
    documents.emplace_back(packed.data());
  }
}

/// Documents end to end, as a dump has them.
struct Batch {
  std::string bytes;
  std::vector<bson::View> documents;

  /// Call once `bytes` has been filled.
  void find_documents() {
    documents.clear();
    unpack(bytes, documents);
  }

  /// One of `count` runs of about equal length.
  std::span<const bson::View> slice(size_t index, size_t count) const {
    const size_t first = documents.size() * index / count;
    return std::span(documents).subspan(first, documents.size() * (index + 1) / count - first);
  }
};

}  // namespace sheaf::transfer
