#pragma once

#include <chrono>
#include <cstdint>

namespace sheaf {

/// Milliseconds since 1970, as BSON dates count them. Expiry and every idle limit read this.
int64_t now_milliseconds();

/// Shifts what `now_milliseconds` says in this process, so that tests need not wait.
void advance_clock(std::chrono::milliseconds amount);

/// Measures elapsed time, whatever happens to the wall clock.
class Stopwatch {
 public:
  int64_t nanoseconds() const {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
  }
  int64_t microseconds() const { return nanoseconds() / 1000; }
  double seconds() const { return static_cast<double>(nanoseconds()) / 1e9; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace sheaf
