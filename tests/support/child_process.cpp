#include "support/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/error.h"

namespace sheaf::test {

ChildProcess::ChildProcess(FunctionRef<int()> work) : id_(fork()) {
  if (id_ < 0) {
    fail_with_errno("fork", "the test");
  }
  if (id_ > 0) {
    return;
  }
  // The test framework's handlers would report the child's end as the parent's.
  for (const int number : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTERM, SIGINT}) {
    std::signal(number, SIG_DFL);
  }
  try {
    _exit(work());
  } catch (const std::exception& error) {
    fmt::print(stderr, "in a child process: {}\n", error.what());
    _exit(kThrew);
  }
}

int ChildProcess::wait() {
  if (!outcome_) {
    int status = 0;
    waitpid(id_, &status, 0);
    outcome_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }
  return *outcome_;
}

int ChildProcess::kill() {
  if (!outcome_) {
    ::kill(id_, SIGKILL);
  }
  return wait();
}

}  // namespace sheaf::test
