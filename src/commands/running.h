#pragma once

#include <mutex>
#include <unordered_set>
#include <vector>

#include "catalog/index_build.h"
#include "commands/access.h"

namespace sheaf::commands {

/// What one connection is doing now, as `currentOp` shows it.
struct Running {
  /// Guards the rest. `request` is null between commands.
  std::mutex mutex;
  const Request* request = nullptr;
  const Caller* caller = nullptr;
  /// The caller's when the command began.
  std::string user;
  int32_t operation_id = 0;
  Stopwatch elapsed;
  Interrupt interrupt;
  catalog::Progress progress;
};

/// The open connections of an engine. Thread-safe.
class RunningList {
 public:
  /// Returns the connection's id.
  int64_t add(Running& running);
  void remove(Running& running);
  size_t size();
  int64_t total_added();

  void begin(Running& running, const Request& request);
  static void end(Running& running);

  /// A document for each command that is running: all, or those of `user`.
  std::vector<bson::Document> describe(std::optional<std::string_view> user);
  /// Interrupts that command, if it is still running and, where `user` is given, is theirs.
  void kill(int64_t operation_id, std::optional<std::string_view> user);

 private:
  void for_each_active(std::optional<std::string_view> user, FunctionRef<void(Running&)> visit);

  std::mutex mutex_;
  std::unordered_set<Running*> connections_;
  int64_t added_ = 0;
  std::atomic<uint32_t> operations_ = 0;
};

/// A command as logs and `currentOp` show it: without secrets, and cut short if it is long.
bson::Document printable_command(bson::View command);

/// MongoDB's word for a command's kind: "query", "insert", "getmore" or "command", for example.
std::string_view operation_kind(std::string_view command_name);

/// `database.collection`, or `database.$cmd` for a command that names none.
std::string namespace_of(const Request& request);

}  // namespace sheaf::commands
