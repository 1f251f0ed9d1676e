#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "base/function_ref.h"
#include "base/interrupt.h"

namespace sheaf::commands {

struct EngineState;

/// The background thread that ends whatever has expired or was abandoned.
class Housekeeper {
 public:
  /// First does what must precede any command: it rebuilds stale indexes, if the store is ours
  /// alone.
  explicit Housekeeper(EngineState& engine);
  ~Housekeeper();

  /// One round, as the thread does twice a second. Thread-safe.
  void tidy();

 private:
  /// A failure is logged, unless it is the same as the last, and the chore is tried again later.
  void attempt(FunctionRef<void()> chore);

  EngineState& engine_;
  Interrupt stopping_;
  std::mutex round_mutex_;
  std::string last_failure_;
  int64_t receipts_checked_ = 0;
  std::jthread thread_;
};

}  // namespace sheaf::commands
