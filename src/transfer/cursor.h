#pragma once

#include <cstdint>
#include <string>

#include "base/function_ref.h"
#include "client/client.h"
#include "commands/bulk_read.h"
#include "transfer/batch.h"

namespace sheaf::transfer {

/// The results of a command that opens a cursor, a batch at a time. One thread at a time.
class Cursor {
 public:
  Cursor(client::Client& client, std::string database, bson::Document command);

  /// Every document of a collection or a view.
  static Cursor over_all(client::Client& client, const std::string& database,
                         std::string_view collection);

  /// Replaces the contents of `batch`; false once there are no more.
  bool read(Batch& batch);

 private:
  client::Client& client_;
  std::string database_;
  /// What fetches the next batch; empty at the end.
  bson::Document command_;
  /// If set, this is read and no command is run.
  std::unique_ptr<commands::BulkRead> records_;
};

/// Visits every batch, while the next is being fetched.
void for_each_batch(Cursor cursor, FunctionRef<void(const Batch&)> visit);

}  // namespace sheaf::transfer
