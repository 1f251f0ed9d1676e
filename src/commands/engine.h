#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/limits.h"

namespace sheaf::commands {

struct EngineOptions {
  /// The store file. It is created by the first write, never by a read.
  std::string path;
  /// Skips syncing, for a store that will be thrown away.
  bool ephemeral = false;
  /// Not empty for a one-member replica-set identity, which also turns on retryable writes.
  std::string replica_set;
  /// Refuses filters that no index serves.
  bool no_table_scan = false;
  size_t memory_budget = limits::kDefaultMemoryBudget;
  /// Gets each line of the log, from any thread: slow queries, and failures of background work.
  std::function<void(std::string_view)> log;
};

struct EngineState;

/// One open store with all that its connections share: cursors, sessions, running operations and
/// the background thread that expires them. Thread-safe. It must outlive its connections.
class Engine {
 public:
  explicit Engine(EngineOptions options);
  ~Engine();

  /// The "host:port" that `hello` gives as the replica set's member. Call before any connection.
  void set_advertised_address(std::string address);

  /// Whether the store has been created.
  bool has_file();

  /// Whether any user is defined. From then on a network connection must log in.
  bool has_users();

  /// For the command layer's own files.
  EngineState& state() { return *state_; }

 private:
  std::unique_ptr<EngineState> state_;
};

}  // namespace sheaf::commands
