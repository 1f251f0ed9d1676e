#pragma once

#include <memory>
#include <span>

#include "api/value_access.h"
#include "bson/builder.h"
#include "commands/connection.h"
#include "sheaf/store.h"

namespace sheaf {

struct StoreState {
  explicit StoreState(commands::EngineOptions options) : engine(std::move(options)) {}

  commands::Engine engine;
};

/// A connection, and the transaction that its commands belong to.
struct SessionState {
 public:
  explicit SessionState(std::shared_ptr<StoreState> store);
  SessionState(const SessionState&) = delete;
  SessionState& operator=(const SessionState&) = delete;
  ~SessionState();

  /// Runs the command that `write` puts in a builder. Gives the reply, which is valid until the
  /// next command, or throws the Failure that it reports.
  bson::View run(std::string_view database, auto&& write,
                 std::span<const commands::DocumentSequence> sequences = {}) {
    command_.clear();
    with_public_errors([&] {
      write(command_);
      join_transaction();
    });
    return checked(connection_.run({database, command_.view(), sequences}));
  }

  /// As `run`, for tidying up, where a failure means that there is nothing to tidy.
  void run_if_possible(std::string_view database, auto&& write) noexcept {
    try {
      run(database, write);
    } catch (const std::exception&) {
      return;
    }
  }

  void run_transaction(const std::function<void()>& work);
  void interrupt() { connection_.interrupt(); }

 private:
  /// A transaction begins in the store with its first command.
  enum class Phase { kOutside, kStarting, kInside };

  static bson::View checked(bson::View reply);
  void join_transaction();
  void attempt(const std::function<void()>& work);

  std::shared_ptr<StoreState> store_;
  commands::Connection connection_;
  bson::Builder command_;
  /// Empty until the first transaction.
  bson::Document session_id_;
  int64_t transaction_number_ = 0;
  Phase phase_ = Phase::kOutside;
};

}  // namespace sheaf
