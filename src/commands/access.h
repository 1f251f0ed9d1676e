#pragma once

#include <memory>
#include <span>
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

struct Role {
  std::string_view name;
  /// A bit for each Permission that it gives.
  unsigned permissions;

  bool gives(Permission permission) const {
    return (permissions >> static_cast<unsigned>(permission) & 1) != 0;
  }
  /// Whether it is granted in `admin` and holds in every database.
  bool is_global() const { return gives(Permission::kRoot); }
};

std::span<const Role> roles();

struct Account;
struct PendingLogin;

/// Who sends a connection's commands. A cursor keeps a copy.
struct Caller {
  /// Null logs out.
  void log_in(std::shared_ptr<const Account> as);

  /// Throws Unauthorized if a right has been lost since `earlier`, whose work this would continue.
  void require_rights_of(const Caller& earlier) const;

  int64_t connection_id = 0;
  Peer peer;
  /// "database.name" once logged in.
  std::string user;
  std::shared_ptr<const Account> account;
  /// In this process, or on this machine while there is no user.
  bool is_trusted = false;
  std::shared_ptr<PendingLogin> pending_login;
};

/// Brings `caller` up to date with the users in the file, which any process may have changed.
/// It comes before each command, so that the checks within one need no snapshot and agree.
void refresh_rights(EngineState& engine, Caller& caller);

/// Whether `caller` has `permission` on a collection or, if that is empty, on the database.
bool is_authorized(const Caller& caller, Permission permission, std::string_view database,
                   std::string_view collection = {});

/// Throws Unauthorized unless `is_authorized`.
void authorize(const Caller& caller, Permission permission, std::string_view database,
               std::string_view collection = {});

/// Whether any user is defined.
bool has_users(EngineState& engine);

}  // namespace sheaf::commands
