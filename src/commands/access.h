#pragma once

#include <string>
#include <string_view>

#include "commands/connection.h"

namespace sheaf::commands {

/// What a command needs its caller to be allowed.
enum class Permission {
  /// Nothing: it is how a client gets as far as logging in.
  kNone,
  /// Any login.
  kLogin,
  /// To list collections and indexes and read their statistics.
  kInspect,
  kRead,
  kWrite,
  /// To create and drop collections and indexes.
  kDefine,
  /// To alter, validate and profile.
  kAdminister,
  kRoot,
};

/// Who sends a connection's commands. A cursor keeps a copy.
struct Caller {
  int64_t connection_id = 0;
  Peer peer;
  /// "database.name" once logged in.
  std::string user;
};

/// Whether `caller` has `permission` on a collection or, if that is empty, on the database.
/// It may be asked from any thread, also inside a write.
bool is_authorized(EngineState& engine, const Caller& caller, Permission permission,
                   std::string_view database, std::string_view collection = {});

/// Throws Unauthorized unless `is_authorized`.
void authorize(EngineState& engine, const Caller& caller, Permission permission,
               std::string_view database, std::string_view collection = {});

/// Whether any user is defined.
bool has_users(EngineState& engine);

}  // namespace sheaf::commands
