#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/random.h"

namespace sheaf::test {

/// Stands between this process and the files of one folder. The test program defines the system
/// calls by which LMDB writes and syncs, and while a FaultyDisk exists they come here first.
class FaultyDisk {
 public:
  struct Call {
    enum class Kind { kWrite, kWriteThrough, kSync };

    Kind kind;
    std::string path;
    uint64_t position = 0;
    std::string bytes;
  };

  explicit FaultyDisk(const std::string& directory);
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;
  ~FaultyDisk();

  /// Makes the call with this number, counted from 0, fail once with `error`.
  void fail_call(size_t number, int error) { failure_ = {number, error}; }

  /// Those that have succeeded.
  const std::vector<Call>& calls() const { return calls_; }

  /// What the new file `path` might hold if the power went after the first `count` calls: all that
  /// was synced, and any sectors of what was not. Nothing if its name might be lost.
  std::optional<std::string> after_power_cut(const std::string& path, size_t count,
                                             Random& random) const;

  /// For the system calls. Returns an error to fail with, or 0.
  static int intercept(int descriptor, Call call);

 private:
  std::string directory_;
  std::mutex mutex_;
  std::vector<Call> calls_;
  std::optional<std::pair<size_t, int>> failure_;
};

}  // namespace sheaf::test
