#include "commands/handlers/handshake.h"

#include "commands/command_table.h"

namespace sheaf::commands {
namespace {

/// That of MongoDB 8.0.
constexpr int32_t kWireVersion = 25;

void append_replica_set(const EngineState& engine, bson::Builder& reply) {
  const std::string& address = engine.advertised_address;
  reply.append("setName", engine.options.replica_set)
      .append("setVersion", 1)
      .append("secondary", false)
      .append("primary", address)
      .append("me", address)
      .open_array("hosts")
      .push(address)
      .close();
}

}  // namespace

// Each driver's greeting has fields of its own, so none is refused. The reply has no
// `topologyVersion`, which would make monitors expect a server that holds their requests open.
void run_hello(Operation& operation) {
  const bson::View greeting = operation.request.body;
  bson::Builder& reply = operation.reply;
  reply.append(greeting.front().name == "hello" ? "isWritablePrimary" : "ismaster", true);
  if (greeting["helloOk"].is_truthy()) {
    reply.append("helloOk", true);
  }
  if (!operation.engine.options.replica_set.empty()) {
    append_replica_set(operation.engine, reply);
  }
  if (greeting.contains("saslSupportedMechs")) {
    reply.open_array("saslSupportedMechs").push("SCRAM-SHA-256").close();
  }
  reply.append("maxBsonObjectSize", count_value(limits::kDocumentBytes))
      .append("maxMessageSizeBytes", count_value(limits::kMessageBytes))
      .append("maxWriteBatchSize", count_value(limits::kWriteBatchSize))
      .append("localTime", bson::Value::date(now_milliseconds()))
      .append("logicalSessionTimeoutMinutes", count_value(limits::kSessionIdleTime.count()))
      .append("connectionId", count_value(operation.caller.connection_id))
      .append("minWireVersion", 0)
      .append("maxWireVersion", kWireVersion)
      .append("readOnly", !operation.engine.store.is_writable());
}

void run_ping(Operation& /*operation*/) {}

void run_build_info(Operation& operation) {
  bson::Builder& reply = operation.reply;
  reply.append("version", kMongoVersion)
      .open_array("versionArray")
      .push(8)
      .push(0)
      .push(0)
      .push(0)
      .close();
  reply.open_document("sheaf").append("name", "Sheaf").append("version", SHEAF_VERSION).close();
  reply.open_array("modules").close().open_array("storageEngines").push("lmdb").close();
  reply.append("bits", 64)
      .append("debug", false)
      .append("javascriptEngine", "none")
      .append("maxBsonObjectSize", count_value(limits::kDocumentBytes));
}

void run_list_commands(Operation& operation) {
  operation.reply.open_document("commands");
  for (const Command& command : command_table()) {
    operation.reply.open_document(command.name)
        .append("requiresAuth", command.permission != Permission::kNone)
        .append("adminOnly", command.has(Command::kAdminOnly))
        .close();
  }
  operation.reply.close();
}

}  // namespace sheaf::commands
