#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "base/file.h"

namespace sheaf::shell {

/// Makes Ctrl-C a request to stop what is running. Until `catch_signal`, it ends the process.
/// There is one in a process.
class CtrlC {
 public:
  CtrlC();
  ~CtrlC();

  /// From now on another thread calls `interrupt` repeatedly between a press and `forget`, so that
  /// work which starts just after the press stops too.
  void catch_signal(std::function<void()> interrupt);

  static bool is_pressed();
  /// Throws Interrupted if it is pressed.
  static void check();
  void forget();

  /// Each gives false as soon as it is pressed.
  bool sleep(std::chrono::milliseconds duration) const;
  bool wait_until_readable(int file) const;

 private:
  /// Readable from a press until `forget`.
  Descriptor press_;
  Descriptor ending_;
  std::jthread watcher_;
};

}  // namespace sheaf::shell
