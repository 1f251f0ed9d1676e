#pragma once

#include <vector>

#include "query/stream.h"

namespace sheaf::query {

/// A stream divided into consecutive shares, one for each thread that is worth starting.
/// A stage that combines the shares' results in their order gets what one thread would.
class Shares {
 public:
  /// `consumer` is charged with the threads' time. Unless `may_divide`, there is one share.
  Shares(const Stream& consumer, StreamPointer input, bool may_divide = true);

  size_t size() const { return streams_.size(); }
  /// Each share's part of the memory budget.
  size_t memory_budget() const { return consumer_.execution().tuning.memory_budget / size(); }

  /// Calls `consume` with each share and its number, in parallel.
  void run(FunctionRef<void(Stream&, size_t)> consume);

 private:
  const Stream& consumer_;
  StreamPointer divided_;
  std::vector<StreamPointer> streams_;
};

}  // namespace sheaf::query
