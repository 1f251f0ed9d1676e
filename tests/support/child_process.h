#pragma once

#include <sys/types.h>

#include <optional>

#include "base/function_ref.h"

namespace sheaf::test {

/// A forked copy of the test program. It is killed, if it still runs, when this object ends.
class ChildProcess {
 public:
  /// The child exits with what `work` returns, or with `kThrew` after printing what it throws.
  explicit ChildProcess(FunctionRef<int()> work);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { kill(); }

  static constexpr int kThrew = 99;

  /// The exit status, or the negated number of the signal that ended it.
  int wait();
  /// Sends SIGKILL and waits.
  int kill();

 private:
  pid_t id_;
  std::optional<int> outcome_;
};

}  // namespace sheaf::test
