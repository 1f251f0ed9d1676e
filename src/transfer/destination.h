#pragma once

#include <functional>
#include <memory>
#include <span>

#include "client/client.h"
#include "commands/bulk_load.h"

namespace sheaf::transfer {

/// A collection that is being loaded, in a store or on a server. Nothing changes before `commit`.
/// A store then takes all of the documents or none; a server cannot take back what it has taken.
class Destination {
 public:
  virtual ~Destination() = default;

  /// As `commands::BulkLoad` has them.
  virtual void add(std::span<const bson::View> documents) = 0;
  virtual commands::LoadResult commit() = 0;
};

struct DestinationOptions {
  commands::LoadOptions load;
  /// For a server; a store's writes are always on disk.
  bson::Document write_concern;
  /// If set, the documents wait in a temporary file, and this runs once they have all come and any
  /// old collection has been dropped.
  std::function<void()> prepare;
};

std::unique_ptr<Destination> open_destination(client::Client& client, DestinationOptions options);

}  // namespace sheaf::transfer
