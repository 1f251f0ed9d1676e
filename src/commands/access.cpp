#include "commands/access.h"

#include "base/table.h"
#include "commands/accounts.h"
#include "commands/engine_state.h"

namespace sheaf::commands {
namespace {

using enum Permission;

constexpr unsigned bits_of(auto... permissions) {
  return ((1U << static_cast<unsigned>(permissions)) | ...);
}

constexpr Role kRoles[] = {
    {"read", bits_of(kInspect, kRead)},
    {"readWrite", bits_of(kInspect, kRead, kWrite, kDefine)},
    {"dbAdmin", bits_of(kInspect, kDefine, kAdminister)},
    {"root", bits_of(kInspect, kRead, kWrite, kDefine, kAdminister, kRoot)},
};

/// The users' collection holds what a login is checked against, and the profile holds the values
/// in other users' queries.
Permission needed_on(std::string_view database, std::string_view collection, Permission usual) {
  if (database == accounts_collection().database() &&
      collection == accounts_collection().collection()) {
    return kRoot;
  }
  return collection == Profiler::kCollection ? kAdminister : usual;
}

bool is_on_this_machine(const Peer& peer) {
  return peer.address.starts_with("127.") || peer.address.starts_with("[::1]") ||
         peer.address.starts_with("[::ffff:127.");
}

}  // namespace

std::span<const Role> roles() {
  return kRoles;
}

void Caller::log_in(std::shared_ptr<const Account> as) {
  account = std::move(as);
  user = account ? account->id() : "";
}

void Caller::require_rights_of(const Caller& earlier) const {
  const auto is_lost = [&](Grant had) {
    return !account->any_grant([&](Grant has) { return has == had; });
  };
  if (!is_trusted && (!account || !earlier.account || earlier.account->any_grant(is_lost))) {
    fail(Code::kUnauthorized, "a role has been taken away since this cursor or transaction began");
  }
}

bool has_users(EngineState& engine) {
  return !Accounts(engine.catalog, engine.store.read()).empty();
}

void refresh_rights(EngineState& engine, Caller& caller) {
  if (caller.peer.address.empty()) {
    caller.is_trusted = true;
    return;
  }
  const storage::Transaction snapshot = engine.store.read();
  const Accounts accounts(engine.catalog, snapshot);
  // Dropping the last user must not open a server that listens to the network.
  caller.is_trusted = accounts.empty() && is_on_this_machine(caller.peer);
  if (!caller.account) {
    return;
  }
  const std::optional<bson::View> current = accounts.current_form_of(*caller.account);
  if (!current) {
    caller.log_in(nullptr);
  } else if (current->bytes() != caller.account->document.view().bytes()) {
    caller.log_in(
        std::make_shared<const Account>(Account{caller.account->record, bson::Document(*current)}));
  }
}

bool is_authorized(const Caller& caller, Permission permission, std::string_view database,
                   std::string_view collection) {
  if (caller.is_trusted || permission == kNone) {
    return true;
  }
  if (!caller.account || permission == kLogin) {
    return caller.account != nullptr;
  }
  const Permission needed = needed_on(database, collection, permission);
  return caller.account->any_grant([&](Grant grant) {
    const Role* role = find_by_name(kRoles, grant.role);
    return role != nullptr && role->gives(needed) &&
           grant.database == (role->is_global() ? "admin" : database);
  });
}

void authorize(const Caller& caller, Permission permission, std::string_view database,
               std::string_view collection) {
  if (is_authorized(caller, permission, database, collection)) {
    return;
  }
  if (!caller.account) {
    fail(Code::kUnauthorized, "this command requires authentication");
  }
  fail(Code::kUnauthorized, "not authorized on {}{}{} to execute this command; see the roles of {}",
       database, collection.empty() ? "" : ".", collection, caller.user);
}

}  // namespace sheaf::commands
