#include "commands/access.h"

#include "commands/engine_state.h"

namespace sheaf::commands {

bool has_users(EngineState& engine) {
  const storage::Transaction snapshot = engine.store.read();
  const catalog::CollectionPointer users = engine.catalog.find(snapshot, {"admin", "system.users"});
  return users && snapshot.size_of(users->documents()).entries > 0;
}

bool is_authorized(EngineState& engine, const Caller& caller, Permission permission,
                   std::string_view /*database*/, std::string_view /*collection*/) {
  return permission == Permission::kNone || caller.peer.address.empty() || !has_users(engine);
}

void authorize(EngineState& engine, const Caller& caller, Permission permission,
               std::string_view database, std::string_view collection) {
  if (!is_authorized(engine, caller, permission, database, collection)) {
    fail(Code::kUnauthorized, "not authorized on {} to execute this command", database);
  }
}

}  // namespace sheaf::commands
