#pragma once

#include "transfer/destination.h"
#include "transfer/schema.h"

namespace sheaf::transfer {

struct RebuildOptions {
  /// Replaces a collection of the same name, which is otherwise added to.
  bool drop = false;
  bool stop_on_error = false;
  /// Only matters when adding to a collection: a validator that comes with the documents is not
  /// held against them, as they may be older than it.
  bool bypass_validation = false;
  bson::Document write_concern;
  /// If not empty, the collection is sharded on this key before it is filled.
  bson::Document shard_key;
};

/// Makes a collection from its schema and its documents, for `restore` and `copy`. Nothing changes
/// before `commit`. Indexes are left to the caller, as they are built fastest at the end.
class Rebuild {
 public:
  /// Borrows all three.
  Rebuild(client::Client& client, const Schema& schema, const RebuildOptions& options);

  void add(std::span<const bson::View> documents) { destination_->add(documents); }

  /// Reports rejected documents as omissions, and returns how many were taken.
  uint64_t commit(Console& console);

 private:
  void check_options() const;
  void create() const;

  client::Client& client_;
  const Schema& schema_;
  const RebuildOptions& options_;
  std::optional<Schema> existing_;
  /// A store replaces a collection in one commit, but a server or a view takes two steps.
  bool creates_after_drop_ = false;
  std::unique_ptr<Destination> destination_;
};

}  // namespace sheaf::transfer
