#include "sheaf/c.h"

#include <memory>
#include <string>

#include "base/error.h"
#include "bson/json.h"
#include "bson/validate.h"
#include "commands/connection.h"

struct sheaf_connection {
  explicit sheaf_connection(std::shared_ptr<sheaf::commands::Engine> shared)
      : engine(std::move(shared)), connection(*engine) {}

  std::shared_ptr<sheaf::commands::Engine> engine;
  sheaf::commands::Connection connection;
  sheaf::bson::JsonReader reader;
  std::string reply;
};

namespace sheaf {
namespace {

thread_local std::string last_error;

/// No exception may cross into C.
template <typename Action>
auto or_null(Action action) noexcept -> decltype(action()) {
  try {
    return action();
  } catch (const std::exception& error) {
    last_error = error.what();
    return nullptr;
  }
}

template <typename Pointee>
Pointee* required(Pointee* pointer, std::string_view name) {
  if (pointer == nullptr) {
    fail(Code::kBadValue, "the {} is NULL", name);
  }
  return pointer;
}

bson::View run(sheaf_connection& connection, const char* database, bson::View command) {
  return connection.connection.run({.database = required(database, "database"), .body = command});
}

}  // namespace
}  // namespace sheaf

using sheaf::or_null;
using sheaf::required;

sheaf_connection* sheaf_open(const char* path) {
  return or_null([&] {
    return new sheaf_connection(std::make_shared<sheaf::commands::Engine>(
        sheaf::commands::EngineOptions{.path = required(path, "path")}));
  });
}

sheaf_connection* sheaf_connect(const sheaf_connection* connection) {
  return or_null([&] { return new sheaf_connection(required(connection, "connection")->engine); });
}

const char* sheaf_last_error() {
  return sheaf::last_error.c_str();
}

const char* sheaf_command(sheaf_connection* connection, const char* database, const char* json) {
  return or_null([&] {
    const sheaf::bson::View command =
        required(connection, "connection")->reader.read(required(json, "command"));
    const sheaf::bson::View reply = sheaf::run(*connection, database, command);
    connection->reply.clear();
    append_json(connection->reply, reply, sheaf::bson::JsonStyle::kLossless);
    return connection->reply.c_str();
  });
}

const void* sheaf_command_bson(sheaf_connection* connection, const char* database, const void* bson,
                               size_t size, size_t* reply_size) {
  return or_null([&] {
    const sheaf::bson::View command =
        sheaf::bson::validate({static_cast<const char*>(required(bson, "command")), size});
    const sheaf::bson::View reply =
        sheaf::run(*required(connection, "connection"), database, command);
    if (reply_size != nullptr) {
      *reply_size = reply.size();
    }
    return reply.data();
  });
}

void sheaf_interrupt(sheaf_connection* connection) {
  if (connection != nullptr) {
    connection->connection.interrupt();
  }
}

void sheaf_close(sheaf_connection* connection) {
  delete connection;
}

const char* sheaf_version() {
  return SHEAF_VERSION;
}
