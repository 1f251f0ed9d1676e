#pragma once

#include <initializer_list>
#include <vector>

#include "bson/options.h"
#include "catalog/writer.h"
#include "commands/engine_state.h"
#include "commands/work.h"

namespace sheaf::commands {

/// One command while it runs: all that its handler may read and use.
struct Operation {
  /// The collection that the command's first field names.
  catalog::Name name() const;

  /// The command's fields, once any but the first, the generic ones and `names` has been refused.
  bson::Options allow(std::initializer_list<std::string_view> names) const;

  /// An array of documents, from the body or from beside it. Throws if it is absent or empty.
  std::vector<bson::View> documents(std::string_view name) const;

  /// Runs `reader` in the session's transaction, or else in a snapshot of its own.
  void read(FunctionRef<void(const storage::Transaction&)> reader) const;

  /// Runs `writer` in the session's transaction, or else as `Store::write` does. It may run more
  /// than once, each time with an empty reply, and must write the whole reply.
  void write(FunctionRef<void(const catalog::WriteTarget&)> writer,
             storage::WriteSize size = storage::WriteSize::kSmall);

  /// Records how a query has just been run, if anyone will want to know.
  void note_plan(const query::Plan& plan);

  EngineState& engine;
  Request request;
  Caller& caller;
  Interrupt& interrupt;
  catalog::Progress& progress;
  const Stopwatch& elapsed;
  /// The handler appends its fields; the dispatcher adds `ok`.
  bson::Builder& reply;

  /// Set for a command with a `txnNumber`: one of a transaction, or else a retryable write.
  Session* session = nullptr;
  OpenTransaction* transaction = nullptr;
  Work work = {};
};

/// Throws for a collection that only the server itself may write.
void refuse_reserved(const catalog::Name& name);

/// Appends `code`, `errmsg` and the error's details.
void append_error(const Error& error, bson::Builder& output);

inline bson::Value count_value(uint64_t count) {
  return bson::Value::integer(static_cast<int64_t>(count));
}

}  // namespace sheaf::commands
