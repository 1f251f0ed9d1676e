#include "commands/cursor.h"

#include "commands/operation.h"
#include "query/stages/listed.h"

namespace sheaf::commands {
namespace {

constexpr int64_t kDefaultFirstBatch = 101;

std::string transaction_name(const Operation& operation) {
  return operation.transaction != nullptr
             ? fmt::format("{}/{}", operation.session->number, operation.session->key)
             : "";
}

}  // namespace

Cursor::Cursor(Operation& operation, const storage::Transaction& transaction, catalog::Name name)
    : name_(std::move(name)),
      transaction_name_(transaction_name(operation)),
      shape_(operation.work.shape),
      statement_(operation, transaction) {}

void Cursor::open(query::Plan plan) {
  plan_ = std::move(plan);
  stream_ = query::open_plan(plan_, statement_.execution);
  reader_.emplace(*stream_);
}

void Cursor::resume(Operation& operation, const storage::Transaction& transaction) {
  if (transaction_name(operation) != transaction_name_) {
    fail(Code{50740}, "a cursor can be read only in the transaction, if any, that opened it");
  }
  operation.caller.require_rights_of(statement_.caller());
  operation.work.shape = shape_;
  statement_.execution.resume(transaction, operation.interrupt);
}

bool Cursor::fill(Operation& operation, uint64_t most) {
  bson::Builder& reply = operation.reply;
  const size_t batch_rows = statement_.execution.tuning.batch_rows;
  uint64_t count = 0;
  for (const query::Row* row = nullptr;
       count < most &&
       (row = reader_->peek(std::min<uint64_t>(most - count, batch_rows))) != nullptr;
       ++count) {
    const size_t size = row->document.size();
    if (size > limits::kDocumentBytes) {
      fail(Code::kBSONObjectTooLarge, "a result has {} bytes, and a document may have at most {}",
           size, limits::kDocumentBytes);
    }
    if (count > 0 && reply.size() + size > limits::kDocumentBytes) {
      break;
    }
    reply.push(row->document);
    reader_->pop();
  }
  operation.work.returned += count;
  statement_.account_to(operation);
  operation.note_plan(plan_);
  return !reader_->is_finished();
}

int64_t Cursors::add(std::unique_ptr<Cursor> cursor, std::string session) {
  const std::lock_guard lock(mutex_);
  if (slots_.size() >= limits::kCursors) {
    fail(Code::kOperationFailed, "{} cursors are open already; close those that are done with",
         limits::kCursors);
  }
  int64_t id = 0;
  while (id == 0 || slots_.contains(id)) {
    id = static_cast<int64_t>(ids_() >> 1);
  }
  cursor->last_used = now_milliseconds();
  Slot& slot = slots_[id];
  slot.user = cursor->statement().caller().user;
  slot.session = std::move(session);
  slot.cursor = std::move(cursor);
  return id;
}

std::unique_ptr<Cursor> Cursors::borrow(int64_t id, std::string_view user,
                                        const catalog::Name& name) {
  const std::lock_guard lock(mutex_);
  const auto found = slots_.find(id);
  if (found == slots_.end()) {
    fail(Code::kCursorNotFound, "cursor id {} not found", id);
  }
  Slot& slot = found->second;
  if (slot.user != user) {
    fail(Code::kUnauthorized, "cursor id {} belongs to another user", id);
  }
  if (!slot.cursor) {
    fail(Code{12051}, "cursor id {} is already in use", id);
  }
  if (slot.cursor->name() != name) {
    fail(Code::kUnauthorized, "cursor id {} does not belong to {}", id, name.full());
  }
  return std::move(slot.cursor);
}

void Cursors::give_back(int64_t id, std::unique_ptr<Cursor> cursor) {
  const std::lock_guard lock(mutex_);
  if (const auto found = slots_.find(id); cursor && found != slots_.end()) {
    cursor->last_used = now_milliseconds();
    found->second.cursor = std::move(cursor);
  } else {
    slots_.erase(id);
  }
}

bool Cursors::kill(int64_t id, std::optional<std::string_view> user) {
  const std::lock_guard lock(mutex_);
  const auto found = slots_.find(id);
  return found != slots_.end() && (!user || found->second.user == *user) && slots_.erase(id) == 1;
}

void Cursors::kill_in_session(std::optional<std::string_view> key) {
  const std::lock_guard lock(mutex_);
  std::erase_if(slots_, [&](const auto& entry) {
    return key ? entry.second.session == *key : !entry.second.session.empty();
  });
}

void Cursors::expire(int64_t now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(slots_, [&](const auto& entry) {
    const Cursor* cursor = entry.second.cursor.get();
    return cursor != nullptr && cursor->expires &&
           std::chrono::milliseconds(now - cursor->last_used) > limits::kCursorIdleTime;
  });
}

size_t Cursors::size() {
  const std::lock_guard lock(mutex_);
  return slots_.size();
}

FirstBatch FirstBatch::of(bson::View command) {
  const bson::Options cursor(
      bson::Options(command, command.front().name).document("cursor").value_or(bson::View()),
      "cursor");
  return {cursor.allow({"batchSize"}).count("batchSize")};
}

void reply_with_cursor(Operation& operation, std::unique_ptr<Cursor> cursor, FirstBatch batch) {
  operation.reply.open_document("cursor").open_array("firstBatch");
  const bool more = cursor->fill(operation, batch.size.value_or(kDefaultFirstBatch));
  const catalog::Name& name = cursor->name();
  operation.reply.close().append("ns", name.full());
  int64_t id = 0;
  if (more && !batch.is_only) {
    cursor->suspend();
    const bson::Value session = operation.request.body["lsid"];
    id = operation.engine.cursors.add(
        std::move(cursor),
        session.is_present() ? Sessions::key_of(operation.caller.user, session) : "");
  }
  operation.reply.append("id", id).close();
}

void reply_with_list(Operation& operation, const catalog::Name& name,
                     std::vector<bson::Document> documents) {
  operation.read([&](const storage::Transaction& transaction) {
    auto cursor = std::make_unique<Cursor>(operation, transaction, name);
    cursor->open({{std::make_shared<query::ListedStage>("QUEUED_DATA", std::move(documents))}});
    const std::optional<int64_t> size = FirstBatch::of(operation.request.body).size;
    reply_with_cursor(operation, std::move(cursor), {size.value_or(INT64_MAX)});
  });
}

}  // namespace sheaf::commands
