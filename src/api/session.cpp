#include <random>
#include <utility>

#include "api/session_state.h"
#include "base/clock.h"

namespace sheaf {
namespace {

constexpr double kRetrySeconds = 120;

bson::Document new_session_id() {
  std::random_device entropy;
  std::string bytes;
  while (bytes.size() < 16) {
    append_little_endian(bytes, static_cast<uint32_t>(entropy()));
  }
  Arena arena;
  return bson::document({{"id", bson::Value::binary({bson::Binary::kUuid, bytes}, arena)}});
}

[[noreturn]] void throw_reported(Value failure, Value reply) {
  bool is_transient = false;
  for (const Field label : reply["errorLabels"]) {
    is_transient |= label.value.as_string() == "TransientTransactionError";
  }
  throw Failure(static_cast<int>(failure["code"].as_integer()),
                std::string(failure["errmsg"].as_string()), is_transient);
}

}  // namespace

SessionState::SessionState(std::shared_ptr<StoreState> store)
    : store_(std::move(store)), connection_(store_->engine) {}

SessionState::~SessionState() {
  if (!session_id_.view().empty()) {
    run_if_possible("admin", [&](bson::Builder& command) {
      command.open_array("endSessions").push(session_id_).close();
    });
  }
}

bson::View SessionState::checked(bson::View reply) {
  if (!reply["ok"].is_truthy()) {
    throw_reported(published(reply), published(reply));
  }
  if (const Value first_error = published(reply["writeErrors"])["0"]; first_error.exists()) {
    throw_reported(first_error, published(reply));
  }
  return reply;
}

void SessionState::join_transaction() {
  if (phase_ == Phase::kOutside) {
    return;
  }
  command_.append("lsid", session_id_)
      .append("txnNumber", transaction_number_)
      .append("autocommit", false);
  if (std::exchange(phase_, Phase::kInside) == Phase::kStarting) {
    command_.append("startTransaction", true);
  }
}

void SessionState::attempt(const std::function<void()>& work) {
  ++transaction_number_;
  phase_ = Phase::kStarting;
  try {
    work();
    if (phase_ == Phase::kInside) {
      run("admin", [](bson::Builder& command) { command.append("commitTransaction", 1); });
    }
  } catch (...) {
    if (phase_ == Phase::kInside) {
      run_if_possible("admin",
                      [](bson::Builder& command) { command.append("abortTransaction", 1); });
    }
    phase_ = Phase::kOutside;
    throw;
  }
  phase_ = Phase::kOutside;
}

void SessionState::run_transaction(const std::function<void()>& work) {
  if (phase_ != Phase::kOutside) {
    throw Failure(std::to_underlying(Code::kIllegalOperation),
                  "a transaction cannot start inside another");
  }
  if (session_id_.view().empty()) {
    session_id_ = new_session_id();
  }
  for (const Stopwatch trying;;) {
    try {
      return attempt(work);
    } catch (const Failure& failure) {
      // Work that hides a failed write has aborted the transaction, and would do so every time.
      const bool is_conflict =
          failure.is_transient() && failure.code() != std::to_underlying(Code::kNoSuchTransaction);
      if (!is_conflict || trying.seconds() > kRetrySeconds) {
        throw;
      }
    }
  }
}

Store::Store(const std::string& path, Options options)
    : state_(with_public_errors([&] {
        return std::make_shared<StoreState>(
            commands::EngineOptions{.path = path, .ephemeral = options.ephemeral});
      })) {}

Session::Session(const Store& store) : state_(std::make_shared<SessionState>(store.state_)) {}

Collection Session::collection(std::string database, std::string name) const {
  return {state_, std::move(database), std::move(name)};
}

Document Session::command(std::string_view database, const Document& command) const {
  return ValueAccess::own(
      state_->run(database, [&](bson::Builder& body) { body.append_all(view_of(command)); }));
}

void Session::transaction(const std::function<void()>& work) const {
  state_->run_transaction(work);
}

void Session::interrupt() const {
  state_->interrupt();
}

}  // namespace sheaf
