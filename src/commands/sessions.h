#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "catalog/change_log.h"
#include "commands/access.h"

namespace sheaf::commands {

/// A multi-statement transaction: a snapshot under its own writes, which holds no lock.
struct OpenTransaction {
  OpenTransaction(storage::Store& store, Caller starter)
      : caller(std::move(starter)), snapshot(store.read_with_buffered_writes()) {}

  /// With the rights that its writes were allowed under.
  Caller caller;
  storage::Transaction snapshot;
  catalog::ChangeLog log;
  int64_t started = now_milliseconds();
  /// The size of the store when `Sessions::expire` first met this transaction.
  std::optional<uint64_t> store_bytes;
};

/// What the server remembers of a client's logical session. One that has had no transaction and no
/// retryable write is not remembered at all.
struct Session {
  /// Held for the whole of each command of the session.
  std::mutex mutex;
  /// The `lsid` and the owner's name, so that no user can reach another's session.
  std::string key;
  /// The greatest `txnNumber` so far.
  int64_t number = -1;
  bool has_committed = false;
  std::unique_ptr<OpenTransaction> transaction;
  int64_t last_used = 0;
};

/// Thread-safe.
class Sessions {
 public:
  static std::string key_of(std::string_view user, bson::Value id);

  /// Creates it if need be. Throws TooManyLogicalSessions past `limits::kSessions`.
  std::shared_ptr<Session> find(const std::string& key);

  /// Forgetting a session abandons its transaction.
  void end(const std::string& key);
  void end_all();

  /// Ends idle sessions, and idle transactions that are too old or have made the store grow too
  /// much: no page that is freed while a snapshot is open can be reused.
  void expire(int64_t now, uint64_t store_bytes);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Session>> sessions_;
};

}  // namespace sheaf::commands
