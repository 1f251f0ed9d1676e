#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/index_build.h"

namespace sheaf::catalog {

struct SalvageReport {
  struct Saved {
    Name name;
    uint64_t copied = 0;
    /// How many documents it had, if the file still says.
    std::optional<uint64_t> expected;
  };

  std::vector<Saved> collections;
  /// Sentences on what could not be copied or counted.
  std::vector<std::string> losses;

  bool is_complete() const;
};

/// Copies every readable document of the damaged store at `source` into the new store `target`,
/// with the collections' options and indexes. Documents whose collection cannot be told go to the
/// database `lost_and_found`. `source` is only read, and must not be open in another process.
SalvageReport salvage(const std::string& source, const std::string& target,
                      const BuildResources& resources);

}  // namespace sheaf::catalog
