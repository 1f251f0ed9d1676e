#include "commands/handlers/logins.h"

#include "commands/accounts.h"
#include "commands/scram.h"

namespace sheaf::commands {

/// A login between its messages.
struct PendingLogin {
  scram::Exchange exchange;
  /// Nothing for an unknown user, whose exchange goes on with a decoy and must fail.
  std::optional<Account> account;
  /// An older client ends with an empty message, after both proofs.
  bool expects_empty_message;
  bool is_proven = false;
};

namespace {

constexpr int32_t kConversation = 1;

std::string_view payload_of(const bson::Options& options) {
  const bson::Value payload = options.required("payload");
  if (!payload.is(bson::Type::kBinary)) {
    fail(Code::kTypeMismatch, "the payload of a login must be binary");
  }
  return payload.as_binary().bytes;
}

scram::Credentials credentials_of(const Account& account) {
  const bson::Options mechanisms =
      bson::Options::of(account.document["credentials"], "credentials");
  const bson::Options stored(mechanisms.required_document(scram::kMechanism), "credentials");
  return {static_cast<int>(stored.count("iterationCount").value_or(0)),
          std::string(stored.required_string("salt")),
          std::string(stored.required_string("storedKey")),
          std::string(stored.required_string("serverKey"))};
}

void answer(Operation& operation, std::string_view payload, bool is_done) {
  Arena arena;
  operation.reply.append("conversationId", kConversation)
      .append("done", is_done)
      .append("payload", bson::Value::binary({0, payload}, arena));
}

}  // namespace

void run_sasl_start(Operation& operation) {
  const bson::Options options =
      operation.allow({"mechanism", "payload", "options", "autoAuthorize"});
  if (options.required_string("mechanism") != scram::kMechanism) {
    fail(Code::kMechanismUnavailable, "the only login mechanism is {}", scram::kMechanism);
  }
  scram::Exchange exchange(payload_of(options));
  const std::string_view database = operation.request.database;
  const storage::Transaction snapshot = operation.engine.store.read();
  std::optional<Account> account =
      Accounts(operation.engine.catalog, snapshot).find(database, exchange.user());
  answer(operation,
         exchange.challenge(
             account ? credentials_of(*account)
                     : scram::make_decoy(fmt::format("{}.{}", database, exchange.user()))),
         false);
  const bool skips =
      options.document("options").value_or(bson::View())["skipEmptyExchange"].is_truthy();
  operation.caller.pending_login =
      std::make_shared<PendingLogin>(PendingLogin{std::move(exchange), std::move(account), !skips});
}

void run_sasl_continue(Operation& operation) {
  const std::string_view payload = payload_of(operation.allow({"conversationId", "payload"}));
  // Taking it away leaves a failed exchange no second guess.
  const std::shared_ptr<PendingLogin> login =
      std::exchange(operation.caller.pending_login, nullptr);
  if (!login) {
    fail(Code::kProtocolError, "no login is in progress");
  }
  const bool was_proven = std::exchange(login->is_proven, true);
  const std::string proof = was_proven ? "" : login->exchange.verify(payload);
  if (!login->account) {
    scram::fail_login();
  }
  const bool is_done = was_proven || !login->expects_empty_message;
  if (is_done) {
    operation.caller.log_in(std::make_shared<const Account>(std::move(*login->account)));
  } else {
    operation.caller.pending_login = login;
  }
  answer(operation, proof, is_done);
}

void run_logout(Operation& operation) {
  operation.allow({});
  operation.caller.log_in(nullptr);
}

void run_connection_status(Operation& operation) {
  if (operation.allow({"showPrivileges"}).flag("showPrivileges")) {
    fail(Code::kCommandNotSupported, "showPrivileges is not supported; the roles are fixed");
  }
  const Account* account = operation.caller.account.get();
  bson::Builder& reply = operation.reply.open_document("authInfo").open_array("authenticatedUsers");
  if (account != nullptr) {
    reply.push_document().append("user", account->name()).append("db", account->database()).close();
  }
  append_grants(account != nullptr ? account->grants() : std::vector<Grant>(),
                reply.close().open_array("authenticatedUserRoles"));
  reply.close().close();
}

}  // namespace sheaf::commands
