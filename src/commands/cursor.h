#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <unordered_map>

#include "commands/statement.h"
#include "query/row_reader.h"

namespace sheaf::commands {

struct QueryShape;

/// A query whose results are taken a batch at a time. Between batches it holds no snapshot.
class Cursor {
 public:
  Cursor(Operation& operation, const storage::Transaction& transaction, catalog::Name name);

  Statement& statement() { return statement_; }
  const catalog::Name& name() const { return name_; }

  /// `plan` may borrow from the statement's arena.
  void open(query::Plan plan);

  /// Goes on for another command, which must be of the user and the transaction that began it.
  void resume(Operation& operation, const storage::Transaction& transaction);
  void suspend() { reader_->suspend(); }

  /// Pushes at most `most` documents, and no more than fit a reply, onto an open array.
  /// Returns false once no more will follow.
  bool fill(Operation& operation, uint64_t most);

  bool expires = true;
  int64_t last_used = 0;

 private:
  catalog::Name name_;
  /// The session and number of its transaction, or empty.
  std::string transaction_name_;
  /// For the statistics of later batches.
  std::shared_ptr<QueryShape> shape_;
  Statement statement_;
  query::Plan plan_;
  query::StreamPointer stream_;
  std::optional<query::RowReader> reader_;
};

/// The cursors that wait for a `getMore`. Thread-safe.
class Cursors {
 public:
  /// Returns its id. `session` is a key, or empty. Throws past `limits::kCursors`.
  int64_t add(std::unique_ptr<Cursor> cursor, std::string session);

  /// Lends it to one command, which ends the loan with `give_back`. Throws CursorNotFound.
  std::unique_ptr<Cursor> borrow(int64_t id, std::string_view user, const catalog::Name& name);
  /// A null `cursor` has ended. So does one that was killed meanwhile.
  void give_back(int64_t id, std::unique_ptr<Cursor> cursor);

  /// Says whether it was there and, where `user` is given, theirs.
  bool kill(int64_t id, std::optional<std::string_view> user);
  /// Those of the session with that key, or of any session.
  void kill_in_session(std::optional<std::string_view> key);
  void expire(int64_t now);
  size_t size();

 private:
  struct Slot {
    std::string user;
    std::string session;
    /// Null while it is on loan.
    std::unique_ptr<Cursor> cursor;
  };

  std::mutex mutex_;
  std::unordered_map<int64_t, Slot> slots_;
  std::mt19937_64 ids_{std::random_device()()};
};

struct FirstBatch {
  std::optional<int64_t> size;
  /// Ends the cursor after it.
  bool is_only = false;

  /// From a command's `cursor: {batchSize}`.
  static FirstBatch of(bson::View command);
};

/// Appends the `cursor` field of a reply, and keeps an opened cursor that has more.
void reply_with_cursor(Operation& operation, std::unique_ptr<Cursor> cursor, FirstBatch batch);

/// The same for documents that are at hand.
void reply_with_list(Operation& operation, const catalog::Name& name,
                     std::vector<bson::Document> documents);

}  // namespace sheaf::commands
