#include "base/clock.h"

#include <atomic>

namespace sheaf {
namespace {

std::atomic<int64_t> clock_shift = 0;

}  // namespace

int64_t now_milliseconds() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count() + clock_shift;
}

void advance_clock(std::chrono::milliseconds amount) {
  clock_shift += amount.count();
}

}  // namespace sheaf
