#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "commands/engine.h"

namespace sheaf::commands {

/// Reads a whole collection in stored order, copying each document once, which is all that a dump
/// needs. Like a cursor, it holds no snapshot between reads. One thread uses it at a time.
class BulkRead {
 public:
  /// Null where only a query gives the right documents: for a view, a collection with a time to
  /// live, or one that is not stored.
  static std::unique_ptr<BulkRead> open(Engine& engine, std::string_view database,
                                        std::string_view collection);

  virtual ~BulkRead() = default;

  /// Replaces `packed` with the next megabyte or so of documents, end to end; false at the end.
  /// Throws QueryPlanKilled if the collection has been dropped or renamed.
  virtual bool read(std::string& packed) = 0;
};

}  // namespace sheaf::commands
