#pragma once

#include "transfer/dump_format.h"

namespace sheaf::transfer {

struct DumpOptions {
  Selection selection;
  /// Which documents to take.
  bson::Document filter;
  /// Writes a view's results, where its definition would be.
  bool views_as_collections = false;
};

/// Writes collections with their indexes and options. A file appears only once it is complete.
void dump(client::Client& client, const DumpLocation& location, const DumpOptions& options,
          Console& console);

}  // namespace sheaf::transfer
