#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace sheaf::test {

/// The program under test: `$SHEAF_BINARY`, else `sheaf` in the folder above the test program's.
std::string sheaf_binary();

struct Launch {
  /// The program, which is looked up in `$PATH`, and its arguments.
  std::vector<std::string> words;
  /// The working directory, or empty for this process's.
  std::string directory;
  /// "NAME=value" entries to add to this process's environment.
  std::vector<std::string> environment;
  /// All of standard input. Not for a terminal.
  std::string input;
  /// Gives the program a terminal of 100 columns as all three of its streams.
  bool terminal = false;
};

struct Outcome {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string output;
  std::string errors;
};

/// A running program, killed when this object ends. A wait that lasts a minute throws, with all
/// that the program has printed.
class Process {
 public:
  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  void signal(int number) const;

  /// Types at the terminal.
  void type(std::string_view keys);

  /// Waits until `text` is printed, and gives what came since the last such wait, through `text`.
  std::string read_until(std::string_view text);

  /// Waits for the end. The outcome holds what `read_until` has not given.
  Outcome wait();

 private:
  /// Waits for more output. Gives false once there can be none.
  bool receive();

  pid_t id_ = 0;
  Descriptor output_;
  Descriptor errors_;
  std::string unread_;
};

/// Runs a program to its end.
Outcome run(const Launch& launch);

/// Runs `sheaf` with `arguments` in `directory`.
Outcome run_sheaf(const std::string& directory, std::vector<std::string> arguments,
                  std::string input = {});

/// `sheaf serve` on a free loopback port.
class ServerProcess : public Process {
 public:
  explicit ServerProcess(std::vector<std::string> arguments = {"--ephemeral"},
                         std::vector<std::string> environment = {});

  int port() const { return port_; }
  /// "mongodb://127.0.0.1:PORT", with `login` ("user:password") if it is not empty.
  std::string address(std::string_view login = {}) const;

 private:
  int port_;
};

}  // namespace sheaf::test
