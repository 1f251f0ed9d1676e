#pragma once

#include "transfer/rebuild.h"

namespace sheaf::transfer {

struct CopyOptions {
  Selection selection;
  /// If not empty, the database's name at the target.
  std::string new_database;
  RebuildOptions rebuild;
};

/// Copies collections and views with their options and indexes, and reads each collection back to
/// compare it with what was sent. Differences, and what the target refuses, are reported as
/// omissions. Unless it may drop them, it throws before any change if the target has one of the
/// names.
void copy(client::Client& source, client::Client& target, const CopyOptions& options,
          Console& console);

}  // namespace sheaf::transfer
