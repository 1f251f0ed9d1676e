#include "base/interrupt.h"

#include "base/error.h"

namespace sheaf {

void Interrupt::expire_after(std::chrono::milliseconds allowed) {
  deadline_ = std::chrono::steady_clock::now() + allowed;
}

void Interrupt::reset() {
  requested_.store(false, std::memory_order_relaxed);
  deadline_ = kNoDeadline;
}

void Interrupt::throw_if_due() const {
  if (requested_.load(std::memory_order_relaxed)) {
    fail(Code::kInterrupted, "operation was interrupted");
  }
  if (std::chrono::steady_clock::now() >= deadline_) {
    fail(Code::kMaxTimeMSExpired, "operation exceeded time limit");
  }
}

}  // namespace sheaf
