#pragma once

#include <atomic>
#include <vector>

#include "commands/cursor.h"
#include "commands/engine.h"
#include "commands/housekeeper.h"
#include "commands/profiler.h"
#include "commands/query_statistics.h"
#include "commands/running.h"
#include "commands/sessions.h"

namespace sheaf::commands {

/// What the commands of one Engine share. Each member is thread-safe, or is set before any runs.
struct EngineState {
  explicit EngineState(EngineOptions given);

  const EngineOptions options;
  std::string advertised_address;
  query::Tuning tuning;
  std::atomic<bool> no_table_scan;

  storage::Store store;
  catalog::Catalog catalog;
  Sessions sessions;
  Cursors cursors;
  RunningList running;

  Stopwatch uptime;
  /// How often each row of the command table has run.
  std::vector<std::atomic<uint64_t>> command_counts;
  /// The BSON of all commands and of their replies.
  struct {
    std::atomic<int64_t> bytes_in = 0;
    std::atomic<int64_t> bytes_out = 0;
  } traffic;
  Profiler profiler;
  QueryStatistics query_statistics;

  /// Last, so that its thread ends before anything that it uses.
  Housekeeper housekeeper;
};

}  // namespace sheaf::commands
