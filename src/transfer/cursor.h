#pragma once

#include <cstdint>
#include <string>

#include "base/function_ref.h"
#include "client/client.h"
#include "transfer/batch.h"

namespace sheaf::transfer {

/// The results of a command that opens a cursor, a batch at a time. One thread at a time.
class Cursor {
 public:
  Cursor(client::Client& client, std::string database, bson::Document command);

  /// Replaces the contents of `batch`; false once there are no more.
  bool read(Batch& batch);

 private:
  client::Client& client_;
  std::string database_;
  /// What fetches the next batch; empty at the end.
  bson::Document command_;
};

/// Visits every batch, while the next is being fetched.
void for_each_batch(Cursor cursor, FunctionRef<void(const Batch&)> visit);

}  // namespace sheaf::transfer
