#pragma once

#include <map>
#include <optional>
#include <string>

#include "storage/format.h"

namespace sheaf::storage {

/// The writes of a buffered transaction, which its reads lay over the snapshot.
struct WriteBuffer {
  /// Stored bytes, or nothing for what was erased.
  using Records = std::map<RecordId, std::optional<std::string>>;
  /// True for an entry that was added, false for one that was erased.
  using Entries = std::map<std::pair<std::string, Entry>, bool>;

  std::map<std::string, std::optional<std::string>, std::less<>> rows;
  std::map<uint32_t, Records> records;
  std::map<uint32_t, Entries> entries;
};

}  // namespace sheaf::storage
