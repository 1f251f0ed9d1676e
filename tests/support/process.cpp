#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace sheaf::test {
namespace {

constexpr int kPatienceMilliseconds = 60'000;
constexpr int kCannotRun = 127;

Descriptor memory_file(std::string_view contents) {
  Descriptor file(memfd_create("stream", MFD_CLOEXEC));
  if (!file || pwrite(file.get(), contents.data(), contents.size(), 0) < 0) {
    fail_with_errno("create", "a file in memory");
  }
  return file;
}

std::string contents_of(const Descriptor& file) {
  std::string text(lseek(file.get(), 0, SEEK_END), '\0');
  text.resize(pread(file.get(), text.data(), text.size(), 0));
  return text;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) {
    pointers.push_back(const_cast<char*>(word.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// The launch's entries come first, as the first of two with one name wins.
std::vector<std::string> environment_of(const Launch& launch) {
  std::vector<std::string> entries = launch.environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("SHEAF_STORE=")) {
      entries.emplace_back(*entry);
    }
  }
  return entries;
}

Launch sheaf_launch(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), sheaf_binary());
  return {.words = std::move(arguments)};
}

Launch server_launch(std::vector<std::string> arguments, std::vector<std::string> environment) {
  arguments.insert(arguments.begin(), {"serve", "--port", "0"});
  Launch launch = sheaf_launch(std::move(arguments));
  launch.environment = std::move(environment);
  return launch;
}

}  // namespace

std::string sheaf_binary() {
  if (const char* named = std::getenv("SHEAF_BINARY")) {
    return std::filesystem::absolute(named);
  }
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "sheaf";
}

Process::Process(const Launch& launch) : errors_(memory_file("")) {
  const std::vector<std::string> environment = environment_of(launch);
  const std::vector<char*> entries = pointers_to(environment);
  const std::vector<char*> words = pointers_to(launch.words);
  const Descriptor input = memory_file(launch.input);
  std::array ends{-1, -1};
  if (launch.terminal) {
    const winsize size{.ws_row = 50, .ws_col = 100};
    id_ = forkpty(&ends[0], nullptr, nullptr, &size);
  } else {
    id_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  }
  if (id_ < 0) {
    fail_with_errno("start", launch.words.front());
  }
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGINT, SIG_DFL);
    if (!launch.terminal) {
      dup2(input.get(), STDIN_FILENO);
      dup2(ends[1], STDOUT_FILENO);
      dup2(errors_.get(), STDERR_FILENO);
    }
    if (launch.directory.empty() || chdir(launch.directory.c_str()) == 0) {
      execvpe(words[0], words.data(), entries.data());
    }
    _exit(kCannotRun);
  }
  output_ = Descriptor(ends[0]);
  const Descriptor their_end(ends[1]);
  fcntl(output_.get(), F_SETFD, FD_CLOEXEC);
}

Process::~Process() {
  if (id_ > 0) {
    // A server removes its ephemeral store only if it is asked to stop.
    kill(id_, SIGTERM);
    pollfd ended{output_.get(), 0};
    poll(&ended, 1, kPatienceMilliseconds / 10);
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
}

void Process::signal(int number) const {
  invariant(id_ > 0, "the process has not been waited for");
  kill(id_, number);
}

void Process::type(std::string_view keys) {
  if (write(output_.get(), keys.data(), keys.size()) != std::ssize(keys)) {
    fail_with_errno("type at", "the terminal");
  }
}

bool Process::receive() {
  pollfd readable{output_.get(), POLLIN};
  if (TEMP_FAILURE_RETRY(poll(&readable, 1, kPatienceMilliseconds)) != 1) {
    fail(Code::kMaxTimeMSExpired, "the program went silent after: {}{}", unread_,
         contents_of(errors_));
  }
  std::array<char, 65536> bytes;
  const ssize_t size = read(output_.get(), bytes.data(), bytes.size());
  unread_.append(bytes.data(), std::max<ssize_t>(size, 0));
  return size > 0;
}

std::string Process::read_until(std::string_view text) {
  while (!unread_.contains(text)) {
    if (!receive()) {
      fail(Code::kOperationFailed, "the program ended without printing '{}', after: {}{}", text,
           unread_, contents_of(errors_));
    }
  }
  std::string given = unread_.substr(0, unread_.find(text) + text.size());
  unread_.erase(0, given.size());
  return given;
}

Outcome Process::wait() {
  while (receive()) {
  }
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          std::exchange(unread_, {}), contents_of(errors_)};
}

Outcome run(const Launch& launch) {
  return Process(launch).wait();
}

Outcome run_sheaf(const std::string& directory, std::vector<std::string> arguments,
                  std::string input) {
  Launch launch = sheaf_launch(std::move(arguments));
  launch.directory = directory;
  launch.input = std::move(input);
  return run(launch);
}

ServerProcess::ServerProcess(std::vector<std::string> arguments,
                             std::vector<std::string> environment)
    : Process(server_launch(std::move(arguments), std::move(environment))) {
  const std::string line = read_until("\n");
  port_ = std::stoi(line.substr(line.rfind(':') + 1));
}

std::string ServerProcess::address(std::string_view login) const {
  return fmt::format("mongodb://{}{}127.0.0.1:{}", login, login.empty() ? "" : "@", port_);
}

}  // namespace sheaf::test
