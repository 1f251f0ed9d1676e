#pragma once

#include <memory>
#include <optional>
#include <string>

#include "expr/filter.h"

namespace sheaf::index {

/// The options that every kind of index shares. It borrows from the specification.
struct IndexSpec {
  /// As `listIndexes` gives it.
  bson::View document;
  std::string_view name;
  bson::View key;
  bool unique = false;
  bool sparse = false;
  bool hidden = false;
  std::optional<int64_t> expire_after_seconds;
  /// Null unless the index is partial.
  expr::FilterPointer partial_filter;
  const bson::Collator* collator = nullptr;
};

}  // namespace sheaf::index
