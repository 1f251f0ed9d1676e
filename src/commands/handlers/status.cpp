#include "commands/handlers/status.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <map>
#include <set>
#include <thread>

#include "commands/command_table.h"
#include "commands/handlers/handshake.h"
#include "commands/read_queries.h"

namespace sheaf::commands {
namespace {

using bson::Value;

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

Value mebibytes_in(int64_t pages) {
  return count_value(pages * sysconf(_SC_PAGESIZE) / limits::kMebibyte);
}

void append_memory(EngineState& /*engine*/, bson::Builder& section) {
  int64_t virtual_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  section.append("bits", 64)
      .append("resident", mebibytes_in(resident_pages))
      .append("virtual", mebibytes_in(virtual_pages))
      .append("supported", true);
}

void append_operation_counts(EngineState& engine, bson::Builder& section) {
  std::map<std::string_view, int64_t> counts;
  for (size_t row = 0; row < command_table().size(); ++row) {
    const std::string_view name = command_table()[row].name;
    counts[name == "delete" ? name : operation_kind(name)] +=
        static_cast<int64_t>(engine.command_counts[row].load());
  }
  for (const auto& [kind, count] : counts) {
    section.append(kind, count);
  }
}

struct Section {
  std::string_view name;
  void (*append)(EngineState& engine, bson::Builder& section);
};

constexpr Section kSections[] = {
    {"connections",
     [](EngineState& engine, bson::Builder& section) {
       const size_t open = engine.running.size();
       section.append("current", count_value(open))
           .append("available",
                   count_value(limits::kConnections - std::min(open, limits::kConnections)))
           .append("totalCreated", count_value(engine.running.total_added()));
     }},
    {"mem", append_memory},
    {"metrics",
     [](EngineState& engine, bson::Builder& section) {
       section.open_document("cursor")
           .open_document("open")
           .append("total", count_value(engine.cursors.size()))
           .close()
           .close();
     }},
    {"network",
     [](EngineState& engine, bson::Builder& section) {
       section.append("bytesIn", engine.traffic.bytes_in.load())
           .append("bytesOut", engine.traffic.bytes_out.load());
     }},
    {"opcounters", append_operation_counts},
    {"storageEngine",
     [](EngineState& engine, bson::Builder& section) {
       section.append("name", "lmdb").append("persistent", !engine.options.ephemeral);
     }},
};

/// The time in microseconds that some commands have taken.
struct Usage {
  int64_t time = 0;
  int64_t count = 0;

  bson::Document describe() const { return bson::document({{"time", time}, {"count", count}}); }
};

}  // namespace

// A section's name with a false value leaves it out. Monitors name sections that only some servers
// have, so no name is refused.
void run_server_status(Operation& operation) {
  EngineState& engine = operation.engine;
  bson::Builder& reply = operation.reply;
  reply
      .append("host", engine.advertised_address.empty() ? system_names().nodename
                                                        : engine.advertised_address)
      .append("version", kMongoVersion)
      .append("process", "sheaf")
      .append("pid", int64_t{getpid()})
      .append("uptime", std::floor(engine.uptime.seconds()))
      .append("uptimeMillis", engine.uptime.microseconds() / 1000)
      .append("localTime", Value::date(now_milliseconds()));
  for (const Section& section : kSections) {
    if (const Value wanted = operation.request.body[section.name];
        wanted.is_missing() || wanted.is_truthy()) {
      section.append(engine, reply.open_document(section.name));
      reply.close();
    }
  }
}

void run_top(Operation& operation) {
  operation.allow({});
  EngineState& engine = operation.engine;
  std::set<std::string> databases;
  for (const catalog::CollectionPointer& collection : engine.catalog.list(engine.store.read())) {
    databases.emplace(collection->name().database());
  }
  std::map<std::string, std::pair<Usage, Usage>> reads_and_writes;
  for (const std::string& database : databases) {
    for (const QueryShape& shape : engine.query_statistics.list(database)) {
      const auto& [command, collection] = shape.command();
      if (collection.is_string()) {
        auto& [reads, writes] =
            reads_and_writes[fmt::format("{}.{}", database, collection.as_string())];
        Usage& usage = find_query_parser(command) != nullptr ? reads : writes;
        usage.time += shape.total_microseconds;
        usage.count += static_cast<int64_t>(shape.count);
      }
    }
  }
  bson::Builder& totals = operation.reply.open_document("totals");
  totals.append("note", "all times in microseconds; inserts are not counted");
  for (const auto& [name, usage] : reads_and_writes) {
    const auto& [reads, writes] = usage;
    totals.open_document(name)
        .append("total", Usage{reads.time + writes.time, reads.count + writes.count}.describe())
        .append("readLock", reads.describe())
        .append("writeLock", writes.describe())
        .close();
  }
  totals.close();
}

void run_host_info(Operation& operation) {
  operation.allow({});
  const utsname names = system_names();
  operation.reply.open_document("system")
      .append("currentTime", Value::date(now_milliseconds()))
      .append("hostname", names.nodename)
      .append("cpuAddrSize", 64)
      .append("memSizeMB", mebibytes_in(sysconf(_SC_PHYS_PAGES)))
      .append("numCores", count_value(std::thread::hardware_concurrency()))
      .append("cpuArch", names.machine)
      .close()
      .open_document("os")
      .append("type", names.sysname)
      .append("version", names.release)
      .close();
}

void run_get_log(Operation& operation) {
  const std::string_view name = operation.allow({}).required_string("getLog");
  if (name == "*") {
    operation.reply.open_array("names").push("startupWarnings").close();
    return;
  }
  if (name != "startupWarnings") {
    fail(Code::kOperationFailed, "no log is named '{}'; the server logs to its standard error",
         name);
  }
  // Whatever is wrong at the start stops the server, so there is nothing to warn of.
  operation.reply.append("totalLinesWritten", 0).open_array("log").close();
}

void run_what_is_my_uri(Operation& operation) {
  operation.allow({});
  operation.reply.append("you", operation.caller.peer.address);
}

void run_replica_set_status(Operation& operation) {
  constexpr int32_t kPrimary = 1;
  operation.allow({});
  const EngineState& engine = operation.engine;
  if (engine.options.replica_set.empty()) {
    fail(Code::kNoReplicationEnabled, "not running with --replSet");
  }
  operation.reply.append("set", engine.options.replica_set)
      .append("date", Value::date(now_milliseconds()))
      .append("myState", kPrimary)
      .open_array("members")
      .push(bson::document({{"_id", 0},
                            {"name", engine.advertised_address},
                            {"health", 1.0},
                            {"state", kPrimary},
                            {"stateStr", "PRIMARY"},
                            {"self", true}}))
      .close();
}

}  // namespace sheaf::commands
