#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/error.h"

namespace sheaf::commands {

struct QueryShape;

/// What one command has done, for the profile, the slow-query log and the query statistics.
struct Work {
  uint64_t keys = 0;
  uint64_t documents = 0;
  uint64_t returned = 0;
  /// Documents that a write has selected or inserted.
  uint64_t matched = 0;
  uint64_t modified = 0;
  bool spilled = false;
  bool sorted = false;
  /// Empty unless the command is going to be logged.
  std::string plan_summary;
  /// Null for a command that is no query.
  std::shared_ptr<QueryShape> shape;
  /// Of the command, or of its first statement that failed.
  std::optional<Error> error;
};

}  // namespace sheaf::commands
