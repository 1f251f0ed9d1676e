#include "commands/handlers/transactions.h"

#include "base/random.h"
#include "commands/receipts.h"

namespace sheaf::commands {
namespace {

using bson::Value;

/// A commit with more to write runs alone.
constexpr size_t kLargestSharedCommit = limits::kMebibyte;

[[noreturn]] void fail_without_transaction(int64_t number) {
  fail(Code::kNoSuchTransaction, "transaction {} is not open: it has been aborted, or never began",
       number);
}

/// Moves the session on to `number`, which abandons the transaction that had the number before.
void advance(Session& session, int64_t number) {
  if (number < session.number) {
    fail(Code::kTransactionTooOld, "txnNumber {} is older than the session's, {}", number,
         session.number);
  }
  if (number > session.number) {
    session.number = number;
    session.has_committed = false;
    session.transaction.reset();
  }
  session.last_used = now_milliseconds();
  if (session.transaction &&
      std::chrono::milliseconds(session.last_used - session.transaction->started) >
          limits::kTransactionLifetime) {
    session.transaction.reset();
  }
}

void run_retryable(Operation& operation, const Command& command) {
  if (!command.has(Command::kRetryable)) {
    fail(Code{50768}, "{} takes a txnNumber only in a transaction", command.name);
  }
  if (operation.session->transaction) {
    fail(Code::kConflictingOperationInProgress, "that txnNumber belongs to an open transaction");
  }
  command.run(operation);
}

void run_in_transaction(Operation& operation, const Command& command) {
  Session& session = *operation.session;
  if (session.has_committed) {
    fail(Code::kTransactionCommitted, "transaction {} has been committed", session.number);
  }
  if (!session.transaction) {
    fail_without_transaction(session.number);
  }
  operation.transaction = session.transaction.get();
  try {
    if (!command.has(Command::kInTransaction)) {
      fail(Code::kOperationNotSupportedInTransaction, "{} cannot run in a transaction",
           command.name);
    }
    command.run(operation);
  } catch (...) {
    session.transaction.reset();
    throw;
  }
  if (operation.work.error) {
    session.transaction.reset();
  }
}

template <typename Visit>
void for_each_session_key(const Operation& operation, Visit visit) {
  const std::string_view command = operation.request.body.front().name;
  for (const bson::Field id : operation.allow({}).required_array(command)) {
    visit(Sessions::key_of(operation.caller.user, id.value));
  }
}

}  // namespace

void run_in_session(Operation& operation, const Command& command) {
  const bson::Options options(operation.request.body, command.name);
  const bool in_transaction = options.has("autocommit");
  const bool starts = options.flag("startTransaction");
  const std::optional<int64_t> number = options.count("txnNumber");
  if (!number || options.flag("autocommit") ||
      (!in_transaction && (starts || command.has(Command::kEndsTransaction)))) {
    fail(Code::kInvalidOptions,
         "a transaction's commands have lsid, txnNumber and autocommit: false");
  }
  const std::shared_ptr<Session> session =
      operation.engine.sessions.find(Sessions::key_of(operation.caller.user, options["lsid"]));
  const std::lock_guard lock(session->mutex);
  if (starts && *number == session->number) {
    fail(Code::kConflictingOperationInProgress, "transaction {} has been started already", *number);
  }
  advance(*session, *number);
  if (starts) {
    session->transaction =
        std::make_unique<OpenTransaction>(operation.engine.store, operation.caller);
  }
  operation.session = session.get();
  if (command.has(Command::kEndsTransaction)) {
    command.run(operation);
  } else {
    in_transaction ? run_in_transaction(operation, command) : run_retryable(operation, command);
  }
}

void run_commit_transaction(Operation& operation) {
  operation.allow({"recoveryToken"});
  Session& session = *operation.session;
  std::unique_ptr<OpenTransaction> open = std::move(session.transaction);
  if (open) {
    operation.caller.require_rights_of(open->caller);
  }
  if (!open) {
    if (!session.has_committed &&
        !find_receipt(operation.engine.store.read(), session.key, session.number)) {
      fail_without_transaction(session.number);
    }
  } else if (const catalog::ChangeLog log = std::move(std::exchange(open, nullptr)->log);
             !log.empty()) {
    operation.write(
        [&](const catalog::WriteTarget& target) { log.apply(target.catalog, target.transaction); },
        log.bytes() > kLargestSharedCommit ? storage::WriteSize::kLarge
                                           : storage::WriteSize::kSmall);
  }
  session.has_committed = true;
}

void run_abort_transaction(Operation& operation) {
  operation.allow({"recoveryToken"});
  Session& session = *operation.session;
  if (session.has_committed) {
    fail(Code::kTransactionCommitted, "transaction {} has been committed", session.number);
  }
  if (!std::exchange(session.transaction, nullptr)) {
    fail_without_transaction(session.number);
  }
}

void run_start_session(Operation& operation) {
  operation.allow({});
  Arena arena;
  operation.reply.open_document("id")
      .append("id", Value::binary({bson::Binary::kUuid, random_uuid()}, arena))
      .close()
      .append("timeoutMinutes", static_cast<int32_t>(limits::kSessionIdleTime.count()));
}

void run_refresh_sessions(Operation& operation) {
  for_each_session_key(operation, [&](const std::string& key) {
    const std::shared_ptr<Session> session = operation.engine.sessions.find(key);
    const std::lock_guard lock(session->mutex);
    session->last_used = now_milliseconds();
  });
}

void run_end_sessions(Operation& operation) {
  for_each_session_key(operation, [&](const std::string& key) {
    operation.engine.sessions.end(key);
    operation.engine.cursors.kill_in_session(key);
  });
}

void run_kill_all_sessions(Operation& operation) {
  if (!operation.allow({}).required_array("killAllSessions").empty()) {
    fail(Code::kCommandNotSupported, "killAllSessions ends everyone's sessions, and takes []");
  }
  operation.engine.sessions.end_all();
  operation.engine.cursors.kill_in_session(std::nullopt);
}

}  // namespace sheaf::commands
