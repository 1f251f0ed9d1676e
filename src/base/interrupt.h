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

  /// Lets `leader` decide instead, for work that outlives the operation that began it.
  void follow(const Interrupt& leader) { deciding_ = &leader; }

  /// Throws Interrupted or MaxTimeMSExpired if the work must stop.
  void check() const {
    if (deciding_->requested_.load(std::memory_order_relaxed) ||
        deciding_->deadline_ != kNoDeadline) [[unlikely]] {
      deciding_->throw_if_due();
    }
  }

 private:
  static constexpr auto kNoDeadline = std::chrono::steady_clock::time_point::max();

  void throw_if_due() const;

  const Interrupt* deciding_ = this;
  std::atomic<bool> requested_ = false;
  std::chrono::steady_clock::time_point deadline_ = kNoDeadline;
};

}  // namespace sheaf
