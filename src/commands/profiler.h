#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/clock.h"
#include "bson/view.h"

namespace sheaf::commands {

struct Operation;

/// The slow-query log and each database's `system.profile`. The profile lives in this process's
/// memory, so that profiling a read writes nothing to the file. Thread-safe.
class Profiler {
 public:
  static constexpr std::string_view kCollection = "system.profile";

  enum class Level { kOff = 0, kSlow = 1, kAll = 2 };

  Level level(std::string_view database);
  void set_level(std::string_view database, Level level);

  /// A command is slow from this many milliseconds on.
  std::atomic<int64_t> slow_milliseconds = 100;
  /// The part of the slow commands that are recorded.
  std::atomic<double> sample_rate = 1.0;

  /// False only if a command that ended now would be neither logged nor profiled.
  bool may_want(const Stopwatch& elapsed) const { return may_want(elapsed.microseconds()); }

  /// Logs and profiles a command that has ended, as far as the settings ask.
  void record(const Operation& operation, int64_t microseconds) {
    if (may_want(microseconds)) {
      record_wanted(operation, microseconds);
    }
  }

  /// Oldest first.
  std::vector<bson::Document> entries(std::string_view database);
  void clear(std::string_view database);

 private:
  struct Profile {
    Level level = Level::kOff;
    std::deque<bson::Document> entries;
    size_t bytes = 0;
  };

  bool is_slow(int64_t microseconds) const {
    return microseconds >= slow_milliseconds.load(std::memory_order_relaxed) * 1000;
  }
  bool may_want(int64_t microseconds) const {
    return is_on_anywhere_.load(std::memory_order_relaxed) || is_slow(microseconds);
  }
  void record_wanted(const Operation& operation, int64_t microseconds);

  std::atomic<bool> is_on_anywhere_ = false;
  std::mutex mutex_;
  std::map<std::string, Profile, std::less<>> profiles_;
};

}  // namespace sheaf::commands
