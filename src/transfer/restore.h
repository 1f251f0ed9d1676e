#pragma once

#include "transfer/dump_format.h"
#include "transfer/rebuild.h"

namespace sheaf::transfer {

/// The two have as many stars, and match `database.collection`.
struct Renaming {
  NamePattern from;
  NamePattern to;
};

struct RestoreOptions {
  /// By the names in the dump.
  Selection selection;
  /// The last that matches a name applies.
  std::vector<Renaming> renamings;
  RebuildOptions rebuild;
  bool with_indexes = true;
  /// Views keep theirs, as they are nothing else.
  bool with_options = true;
  /// Reads and checks everything, and changes nothing.
  bool dry_run = false;
};

/// Loads a dump. A collection is touched only once all of its documents have been read and found
/// sound. What the target refuses is reported as an omission.
void restore(client::Client& client, const DumpLocation& location, const RestoreOptions& options,
             Console& console);

}  // namespace sheaf::transfer
