#include "commands/dispatch.h"

#include <algorithm>

#include "base/table.h"
#include "commands/command_table.h"
#include "commands/handlers/transactions.h"

namespace sheaf::commands {
namespace {

using bson::Value;

/// Commands of MongoDB's that Sheaf lacks on purpose, with what to tell their senders.
struct Refusal {
  std::string_view name;
  std::string_view reason;
};

constexpr Refusal kRefusals[] = {
    {"mapReduce", "it runs JavaScript on the server; use aggregate"},
    {"mapreduce", "it runs JavaScript on the server; use aggregate"},
    {"compact", "stop other users of the file and run `sheaf compact`"},
    {"replSetInitiate",
     "there is no replication; `sheaf serve --replSet NAME` needs no initiation"},
    {"shardCollection", "there is no sharding; `sheaf copy` moves data to a cluster"},
};

const Command& find_command(std::string_view name) {
  const Command* command = find_by_name(command_table(), name);
  if (command != nullptr) {
    return *command;
  }
  if (const Refusal* refusal = find_by_name(kRefusals, name)) {
    fail(Code::kCommandNotSupported, "{} is not supported: {}", name, refusal->reason);
  }
  fail(Code::kCommandNotFound, "no such command: '{}'", name);
}

void limit_time(Operation& operation, Value milliseconds) {
  const std::optional<int64_t> allowed = milliseconds.to_exact_integer();
  if (!allowed || *allowed < 0 || *allowed > INT32_MAX) {
    fail(Code::kBadValue, "maxTimeMS is a whole number from 0 to {}", INT32_MAX);
  }
  if (*allowed > 0) {
    operation.interrupt.expire_after(std::chrono::milliseconds(*allowed));
  }
}

/// Every write is on disk before its reply, which satisfies any concern that one member can.
void check_write_concern(Operation& /*operation*/, Value concern) {
  const auto options = bson::Options::of(concern, "writeConcern");
  const Value members = options.allow({"w", "j", "wtimeout", "fsync", "provenance"})["w"];
  if (members.is_string() && members.as_string() != "majority") {
    fail(Code::kUnknownReplWriteConcern, "no write concern is named '{}'", members.as_string());
  }
  if (!members.is_string() && options.count("w").value_or(1) > 1) {
    fail(Code::kBadValue, "cannot use 'w' > 1 when a host is not replicated");
  }
}

/// Every read sees all that has been acknowledged, and nothing that is not on disk.
void check_read_concern(Operation& operation, Value concern) {
  static constexpr std::string_view kLevels[] = {"local", "majority", "available", "linearizable"};
  const auto options = bson::Options::of(concern, "readConcern");
  const std::string_view level =
      options.allow({"level", "afterClusterTime", "provenance"}).string("level").value_or("local");
  if (level == "snapshot" && !operation.request.body.contains("autocommit")) {
    fail(Code::kInvalidOptions, "a snapshot lasts for a transaction only, so start one");
  }
  if (level != "snapshot" && !std::ranges::contains(kLevels, level)) {
    fail(Code::kFailedToParse, "'{}' is not a level of read concern", level);
  }
}

void check_api_version(Operation& /*operation*/, Value version) {
  if (!version.is_identical_to("1")) {
    fail(Code{322}, "the only API version is \"1\"");
  }
}

void check_strict_api(Operation& operation, Value strict) {
  static constexpr std::string_view kStableCommands[] = {"abortTransaction",
                                                         "aggregate",
                                                         "bulkWrite",
                                                         "collMod",
                                                         "commitTransaction",
                                                         "count",
                                                         "create",
                                                         "createIndexes",
                                                         "delete",
                                                         "drop",
                                                         "dropDatabase",
                                                         "dropIndexes",
                                                         "endSessions",
                                                         "explain",
                                                         "find",
                                                         "findAndModify",
                                                         "findandmodify",
                                                         "getMore",
                                                         "hello",
                                                         "insert",
                                                         "killCursors",
                                                         "listCollections",
                                                         "listDatabases",
                                                         "listIndexes",
                                                         "ping",
                                                         "refreshSessions",
                                                         "saslContinue",
                                                         "saslStart",
                                                         "update"};
  const std::string_view name = operation.request.body.front().name;
  if (strict.is_truthy() && !std::ranges::contains(kStableCommands, name)) {
    fail(Code{323}, "{} is not in version 1 of the API, to which apiStrict keeps a client", name);
  }
}

struct GenericField {
  std::string_view name;
  void (*apply)(Operation& operation, Value value);
};

constexpr GenericField kActiveFields[] = {
    {"maxTimeMS", limit_time},           {"writeConcern", check_write_concern},
    {"readConcern", check_read_concern}, {"apiVersion", check_api_version},
    {"apiStrict", check_strict_api},
};

void admit(Operation& operation, const Command& command) {
  const Request& request = operation.request;
  catalog::check_database_name(request.database);
  const Value target = request.body.front().value;
  const bool names_collection = command.has(Command::kOnCollection) && target.is_string();
  refresh_rights(operation.engine, operation.caller);
  authorize(operation.caller, command.permission, request.database,
            names_collection ? target.as_string() : "");
  if (command.has(Command::kAdminOnly) && request.database != "admin") {
    fail(Code::kUnauthorized, "{} may only be run against the admin database.", command.name);
  }
  operation.engine.command_counts[&command - command_table().data()].fetch_add(
      1, std::memory_order_relaxed);
}

void run(Operation& operation) {
  const Command& command = find_command(operation.request.body.front().name);
  admit(operation, command);
  bool has_session_state = command.has(Command::kEndsTransaction);
  for (const auto& [name, value] : operation.request.body) {
    has_session_state |= name == "txnNumber" || name == "autocommit" || name == "startTransaction";
    if (const GenericField* field = find_by_name(kActiveFields, name);
        field != nullptr && !value.is_null()) {
      field->apply(operation, value);
    }
  }
  if (command.has(Command::kQuery)) {
    operation.work.shape = operation.engine.query_statistics.shape_of(operation.request);
  }
  has_session_state ? run_in_session(operation, command) : command.run(operation);
  operation.reply.append("ok", 1.0);
}

void reply_with_failure(Operation& operation, const Error& error) {
  bson::Builder& reply = operation.reply;
  reply.clear();
  append_error(error, reply.append("ok", 0.0));
  reply.append("codeName", code_name(error.code()));
  if ((error.code() == Code::kWriteConflict || error.code() == Code::kNoSuchTransaction) &&
      operation.request.body.contains("autocommit")) {
    reply.open_array("errorLabels").push("TransientTransactionError").close();
  }
  operation.work.error = error;
}

}  // namespace

void dispatch(Operation& operation) noexcept {
  try {
    run(operation);
  } catch (const Error& error) {
    reply_with_failure(operation, error);
  } catch (const std::bad_alloc&) {
    reply_with_failure(operation, {Code::kExceededMemoryLimit, "the command ran out of memory"});
  } catch (const std::exception& unexpected) {
    reply_with_failure(operation, {Code::kInternalError, unexpected.what()});
  }
  const int64_t microseconds = operation.elapsed.microseconds();
  if (operation.work.shape) {
    operation.engine.query_statistics.record(operation.request, operation.work, microseconds);
  }
  operation.engine.profiler.record(operation, microseconds);
}

}  // namespace sheaf::commands
