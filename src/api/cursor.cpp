#include "api/session_state.h"

namespace sheaf {
namespace {

/// What a reply's `cursor` says of where it lives.
struct CursorName {
  explicit CursorName(const Document& cursor) : id(cursor["id"].as_integer()) {
    const std::string_view name = cursor["ns"].as_string();
    database = name.substr(0, name.find('.'));
    collection = name.substr(database.size() + 1);
  }

  /// 0 once the last batch has come.
  int64_t id;
  std::string_view database;
  std::string_view collection;
};

}  // namespace

Cursor::Cursor(std::shared_ptr<SessionState> session, Value reply) : session_(std::move(session)) {
  take_batch(reply);
  fetch_if_spent();
}

Cursor& Cursor::operator=(Cursor&& other) noexcept {
  std::swap(session_, other.session_);
  std::swap(latest_, other.latest_);
  std::swap(position_, other.position_);
  return *this;
}

// NOLINTNEXTLINE(bugprone-exception-escape): `take_batch` has seen that these fields are there.
Cursor::~Cursor() {
  if (session_ == nullptr || !internal(latest_["id"]).is_truthy()) {
    return;
  }
  const CursorName name(latest_);
  session_->run_if_possible(name.database, [&](bson::Builder& command) {
    command.append("killCursors", name.collection).open_array("cursors").push(name.id).close();
  });
}

void Cursor::take_batch(Value reply) {
  latest_ = ValueAccess::own(internal(reply["cursor"]).as_view());
  const Value first_batch = latest_["firstBatch"];
  position_ = (first_batch.exists() ? first_batch : latest_["nextBatch"]).begin();
}

void Cursor::fetch_if_spent() {
  while (position_ == end()) {
    const CursorName name(latest_);
    if (name.id == 0) {
      return;
    }
    take_batch(published(session_->run(name.database, [&](bson::Builder& command) {
      command.append("getMore", name.id).append("collection", name.collection);
    })));
  }
}

}  // namespace sheaf
