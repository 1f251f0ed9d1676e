#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace sheaf {

/// How `killOp`, Ctrl-C and `maxTimeMS` reach running work, which checks it between batches.
class Interrupt {
 public:
  /// Safe from any thread and from a signal handler.
  void request() { requested_.store(true, std::memory_order_relaxed); }

  void expire_after(std::chrono::milliseconds allowed);

  /// Forgets the request and the deadline, before the next operation.
  void reset();

  /// Throws Interrupted or MaxTimeMSExpired if the work must stop.
  void check() const {
    if (requested_.load(std::memory_order_relaxed) || deadline_ != kNoDeadline) [[unlikely]] {
      throw_if_due();
    }
  }

 private:
  static constexpr auto kNoDeadline = std::chrono::steady_clock::time_point::max();

  void throw_if_due() const;

  std::atomic<bool> requested_ = false;
  std::chrono::steady_clock::time_point deadline_ = kNoDeadline;
};

}  // namespace sheaf
