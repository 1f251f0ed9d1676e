#include "commands/handlers/users.h"

#include <algorithm>

#include "base/random.h"
#include "base/table.h"
#include "commands/accounts.h"
#include "commands/scram.h"

namespace sheaf::commands {
namespace {

using bson::Value;

constexpr Code kUserExists{51003};

/// A role or a user: a name in the command's database, or `{FIELD: name, db}`.
std::pair<std::string_view, std::string_view> qualified_name(const Operation& operation,
                                                             Value given, std::string_view field) {
  if (given.is_string()) {
    return {given.as_string(), operation.request.database};
  }
  const bson::Options parts = bson::Options::of(given, field);
  parts.allow({field, "db"});
  catalog::check_database_name(parts.required_string("db"));
  return {parts.required_string(field), parts.required_string("db")};
}

bool role_exists(Grant grant) {
  const Role* role = find_by_name(roles(), grant.role);
  return role != nullptr && (!role->is_global() || grant.database == "admin");
}

void add_grant(std::vector<Grant>& grants, Grant grant) {
  if (!std::ranges::contains(grants, grant)) {
    grants.push_back(grant);
  }
}

std::vector<Grant> given_grants(const Operation& operation, const bson::Options& options) {
  std::vector<Grant> grants;
  for (const bson::Field item : options.required_array("roles")) {
    const auto [role, database] = qualified_name(operation, item.value, "role");
    if (!role_exists({role, database})) {
      fail(Code::kRoleNotFound,
           "Could not find role: {}@{}; the roles are read, readWrite and dbAdmin in any database, "
           "and root in admin",
           role, database);
    }
    add_grant(grants, {role, database});
  }
  return grants;
}

std::string_view user_name(const Operation& operation) {
  const auto& [command, name] = operation.request.body.front();
  if (!name.is_string() || name.as_string().empty() || name.as_string().contains('\0')) {
    fail(Code::kBadValue, "{} takes a user's name", command);
  }
  return name.as_string();
}

/// The fields of an account that `createUser` or `updateUser` sets.
bson::Document given_fields(const Operation& operation, const bson::Options& options) {
  for (const bson::Field mechanism : options.array("mechanisms").value_or(bson::View())) {
    if (!mechanism.value.is_identical_to(scram::kMechanism)) {
      fail(Code::kBadValue, "the only login mechanism is {}", scram::kMechanism);
    }
  }
  if (!options.flag("digestPassword", true)) {
    fail(Code::kBadValue, "{} needs the password itself, not a digest", scram::kMechanism);
  }
  bson::Builder fields;
  if (const std::optional<std::string_view> password = options.string("pwd")) {
    const scram::Credentials credentials = scram::make_credentials(*password);
    fields.open_document("credentials")
        .open_document(scram::kMechanism)
        .append("iterationCount", credentials.iterations)
        .append("salt", credentials.salt)
        .append("storedKey", credentials.stored_key)
        .append("serverKey", credentials.server_key)
        .close()
        .close();
  }
  if (const std::optional<bson::View> data = options.document("customData")) {
    fields.append("customData", *data);
  }
  if (options.has("roles")) {
    append_grants(given_grants(operation, options), fields.open_array("roles"));
    fields.close();
  }
  return fields.finish();
}

bson::Options allow_account_fields(const Operation& operation) {
  return operation.allow({"pwd", "roles", "customData", "mechanisms", "digestPassword"});
}

void write_accounts(Operation& operation,
                    FunctionRef<void(const Accounts&, catalog::Writer&)> write) {
  operation.write([&](const catalog::WriteTarget& target) {
    catalog::Writer writer(target, target.open_or_create(accounts_collection()), {});
    write(Accounts(target.catalog, target.transaction), writer);
    writer.finish();
  });
}

Account named_account(const Operation& operation, const Accounts& accounts) {
  std::optional<Account> account = accounts.find(operation.request.database, user_name(operation));
  if (!account) {
    fail(Code::kUserNotFound, "User '{}@{}' not found", user_name(operation),
         operation.request.database);
  }
  return std::move(*account);
}

/// Sets, in the account that the command names, the fields that `changes_to` gives for it.
void change_account(Operation& operation, FunctionRef<bson::Document(const Account&)> changes_to) {
  write_accounts(operation, [&](const Accounts& accounts, catalog::Writer& writer) {
    const Account account = named_account(operation, accounts);
    const bson::Document changes = changes_to(account);
    bson::Builder changed;
    for (const auto& [name, value] : account.document.view()) {
      changed.append(name, changes[name].is_present() ? Value() : value);
    }
    writer.replace(account.record, changed.append_all(changes).view());
  });
}

void change_grants(Operation& operation, void (*apply)(std::vector<Grant>& grants, Grant given)) {
  const std::vector<Grant> given = given_grants(operation, operation.allow({"roles"}));
  change_account(operation, [&](const Account& account) {
    std::vector<Grant> grants = account.grants();
    for (const Grant grant : given) {
      apply(grants, grant);
    }
    bson::Builder changes;
    append_grants(grants, changes.open_array("roles"));
    return changes.close().finish();
  });
}

/// Whether the first field of `usersInfo` or `rolesInfo`, whose items are `field`s, asks for a
/// name.
bool is_asked_for(const Operation& operation, Value asked, std::string_view field,
                  std::string_view name, std::string_view database) {
  if (asked.is_array()) {
    return std::ranges::any_of(asked.as_view(), [&](const bson::Field& item) {
      return is_asked_for(operation, item.value, field, name, database);
    });
  }
  if (asked.is_number()) {
    return database == operation.request.database;
  }
  return (asked.is_document() && asked.as_view()["forAllDBs"].is_truthy()) ||
         qualified_name(operation, asked, field) == std::pair(name, database);
}

void refuse_privileges(const bson::Options& options) {
  if (options.flag("showPrivileges")) {
    fail(Code::kCommandNotSupported, "showPrivileges is not supported; the roles are fixed");
  }
}

}  // namespace

void run_create_user(Operation& operation) {
  const bson::Options options = allow_account_fields(operation);
  options.required_string("pwd");
  options.required_array("roles");
  const std::string_view database = operation.request.database;
  const std::string_view name = user_name(operation);
  Arena arena;
  bson::Builder account;
  account.append("_id", fmt::format("{}.{}", database, name))
      .append("userId", Value::binary({bson::Binary::kUuid, random_uuid()}, arena))
      .append("user", name)
      .append("db", database)
      .append_all(given_fields(operation, options));
  write_accounts(operation, [&](const Accounts& accounts, catalog::Writer& writer) {
    if (accounts.find(database, name)) {
      fail(kUserExists, "User \"{}@{}\" already exists", name, database);
    }
    bson::Builder scratch;
    writer.insert(catalog::prepare_for_insert(account.view(), scratch));
  });
}

void run_update_user(Operation& operation) {
  bson::Document changes = given_fields(operation, allow_account_fields(operation));
  if (changes.view().empty()) {
    fail(Code::kBadValue, "updateUser needs pwd, roles or customData");
  }
  change_account(operation, [&](const Account& /*account*/) { return changes; });
}

void run_grant_roles(Operation& operation) {
  change_grants(operation, add_grant);
}

void run_revoke_roles(Operation& operation) {
  change_grants(operation,
                [](std::vector<Grant>& grants, Grant given) { std::erase(grants, given); });
}

void run_drop_user(Operation& operation) {
  operation.allow({});
  write_accounts(operation, [&](const Accounts& accounts, catalog::Writer& writer) {
    writer.remove(named_account(operation, accounts).record);
  });
}

void run_drop_all_users(Operation& operation) {
  operation.allow({});
  write_accounts(operation, [&](const Accounts& accounts, catalog::Writer& writer) {
    uint64_t dropped = 0;
    for (const Account& account : accounts.all()) {
      if (account.database() == operation.request.database) {
        writer.remove(account.record);
        ++dropped;
      }
    }
    operation.reply.append("n", count_value(dropped));
  });
}

void run_users_info(Operation& operation) {
  const bson::Options options =
      operation.allow({"showCredentials", "showCustomData", "showPrivileges"});
  refuse_privileges(options);
  const Account* own = operation.caller.account.get();
  const Value asked = options["usersInfo"];
  const bool is_about_self =
      own != nullptr && !options.flag("showCredentials") &&
      (asked.is_string() || (asked.is_document() && !asked.as_view().contains("forAllDBs"))) &&
      is_asked_for(operation, asked, "user", own->name(), own->database());
  authorize(operation.caller, is_about_self ? Permission::kLogin : Permission::kRoot,
            operation.request.database);
  const storage::Transaction snapshot = operation.engine.store.read();
  bson::Builder& reply = operation.reply.open_array("users");
  for (const Account& account : Accounts(operation.engine.catalog, snapshot).all()) {
    if (!is_asked_for(operation, options["usersInfo"], "user", account.name(),
                      account.database())) {
      continue;
    }
    reply.push_document();
    for (const auto& [name, value] : account.document.view()) {
      const bool is_hidden = (name == "credentials" && !options.flag("showCredentials")) ||
                             (name == "customData" && !options.flag("showCustomData", true));
      reply.append(name, is_hidden ? Value() : value);
    }
    reply.open_array("mechanisms").push(scram::kMechanism).close().close();
  }
  reply.close();
}

void run_roles_info(Operation& operation) {
  const bson::Options options = operation.allow({"showBuiltinRoles", "showPrivileges"});
  refuse_privileges(options);
  const Value asked = options["rolesInfo"];
  const std::string_view database = operation.request.database;
  bson::Builder& reply = operation.reply.open_array("roles");
  for (const Role& role : roles()) {
    if (role_exists({role.name, database}) &&
        is_asked_for(operation, asked, "role", role.name, database) &&
        (!asked.is_number() || options.flag("showBuiltinRoles"))) {
      reply.push_document()
          .append("role", role.name)
          .append("db", database)
          .append("isBuiltin", true);
      reply.open_array("roles").close().close();
    }
  }
  reply.close();
}

}  // namespace sheaf::commands
