#include "commands/sessions.h"

#include "base/limits.h"

namespace sheaf::commands {
namespace {

constexpr uint64_t kMostStoreGrowth = 1024 * limits::kMebibyte;

bool has_expired(OpenTransaction& transaction, int64_t now, uint64_t store_bytes) {
  transaction.store_bytes = transaction.store_bytes.value_or(store_bytes);
  return std::chrono::milliseconds(now - transaction.started) > limits::kTransactionLifetime ||
         store_bytes > *transaction.store_bytes + kMostStoreGrowth;
}

}  // namespace

std::string Sessions::key_of(std::string_view user, bson::Value id) {
  const bson::Value uuid = id.is_document() ? id.as_view()["id"] : bson::Value();
  if (!uuid.is(bson::Type::kBinary) || uuid.as_binary().bytes.size() != 16) {
    fail(Code::kInvalidOptions, "a session is named by an lsid of the form {{id: UUID(...)}}");
  }
  return std::string(uuid.as_binary().bytes).append(user);
}

std::shared_ptr<Session> Sessions::find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  if (sessions_.size() >= limits::kSessions && !sessions_.contains(key)) {
    fail(Code::kTooManyLogicalSessions, "{} sessions are open already", limits::kSessions);
  }
  std::shared_ptr<Session>& session = sessions_[key];
  if (!session) {
    session = std::make_shared<Session>();
    session->key = key;
    session->last_used = now_milliseconds();
  }
  return session;
}

void Sessions::end_all() {
  const std::lock_guard lock(mutex_);
  sessions_.clear();
}

void Sessions::end(const std::string& key) {
  const std::lock_guard lock(mutex_);
  sessions_.erase(key);
}

void Sessions::expire(int64_t now, uint64_t store_bytes) {
  using std::chrono::milliseconds;
  const std::lock_guard lock(mutex_);
  std::erase_if(sessions_, [&](const auto& entry) {
    Session& session = *entry.second;
    const std::unique_lock idle(session.mutex, std::try_to_lock);
    if (idle && session.transaction && has_expired(*session.transaction, now, store_bytes)) {
      session.transaction.reset();
    }
    return idle && milliseconds(now - session.last_used) > limits::kSessionIdleTime;
  });
}

}  // namespace sheaf::commands
