#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sheaf/document.h"

/// Sheaf for C++. A Store is thread-safe. A Session, with the collections and cursors that come
/// from it, belongs to one thread at a time. Each keeps alive what it needs, so they may be
/// destroyed in any order. Filters, updates, pipelines and `options` are MongoDB's own, the last
/// being further fields of the command that a function is named after.
namespace sheaf {

struct StoreState;
struct SessionState;

/// An open store file. Copies share it, and other processes may use the file at the same time.
class SHEAF_EXPORT Store {
 public:
  struct Options {
    /// Skips syncing to disk, for a store that will be thrown away.
    bool ephemeral = false;
  };

  /// The file is created by the first write.
  explicit Store(const std::string& path) : Store(path, Options()) {}
  Store(const std::string& path, Options options);

 private:
  friend class Session;

  std::shared_ptr<StoreState> state_;
};

/// The results of a query, as a range that can be walked once. They are fetched in batches, so
/// each is valid only until the iterator moves on; `Document::from_bson` keeps one.
class SHEAF_EXPORT Cursor {
 public:
  class Iterator {
   public:
    using value_type = Value;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Cursor* cursor = nullptr) : cursor_(cursor) {}

    Value operator*() const { return (*cursor_->position_).value; }
    Iterator& operator++() {
      ++cursor_->position_;
      cursor_->fetch_if_spent();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t end) const { return cursor_->position_ == end; }

   private:
    Cursor* cursor_;
  };

  Cursor(Cursor&& other) noexcept = default;
  Cursor& operator=(Cursor&& other) noexcept;
  ~Cursor();

  Iterator begin() { return Iterator(this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  friend class Collection;

  Cursor(std::shared_ptr<SessionState> session, Value reply);
  void take_batch(Value reply);
  void fetch_if_spent();

  std::shared_ptr<SessionState> session_;
  /// The `cursor` of the latest reply, and the place in its batch.
  Document latest_;
  Value::Iterator position_;
};

struct UpdateResult {
  int64_t matched = 0;
  int64_t modified = 0;
  bool upserted = false;
};

/// A collection or a view, which need not exist yet. A write is on disk when it returns, or inside
/// a transaction when that does.
class SHEAF_EXPORT Collection {
 public:
  /// A document without an `_id` is given one. The result is `{_id: …}`, which finds it again.
  Document insert_one(const Document& document) const;
  /// Stops at the first document that is refused, and throws.
  void insert_many(std::span<const Document> documents) const;

  /// Among the options are `projection`, `sort`, `skip`, `limit`, `hint` and `collation`.
  Cursor find(const Document& filter = {}, const Document& options = {}) const;
  std::optional<Document> find_one(const Document& filter = {}, const Document& options = {}) const;
  int64_t count(const Document& filter = {}) const;
  Cursor aggregate(const Array& pipeline, const Document& options = {}) const;

  /// `update` is a Document of operators or a replacement, or an Array of stages. Among the options
  /// are `upsert` and `arrayFilters`.
  UpdateResult update_one(const Document& filter, Value update, const Document& options = {}) const;
  UpdateResult update_many(const Document& filter, Value update,
                           const Document& options = {}) const;
  /// Each gives the number deleted.
  int64_t delete_one(const Document& filter) const;
  int64_t delete_many(const Document& filter) const;

  /// Gives the index's name. Among the options are `name`, `unique` and `expireAfterSeconds`.
  std::string create_index(const Document& key, const Document& options = {}) const;
  void drop_index(std::string_view name) const;
  Cursor list_indexes() const;

  /// Runs the same `find`, and gives its plans and `executionStats`.
  Document explain(const Document& filter, const Document& options = {}) const;

 private:
  friend class Session;

  Collection(std::shared_ptr<SessionState> session, std::string database, std::string name);
  UpdateResult update(const Document& filter, Value update, const Document& options,
                      bool many) const;
  int64_t remove(const Document& filter, int32_t limit) const;

  std::shared_ptr<SessionState> session_;
  std::string database_;
  std::string name_;
};

/// One thread's way into a store. Sessions run in parallel.
class SHEAF_EXPORT Session {
 public:
  explicit Session(const Store& store);

  Collection collection(std::string database, std::string name) const;

  /// Runs any of MongoDB's commands and gives its reply. A failure, of one write too, is thrown.
  Document command(std::string_view database, const Document& command) const;

  /// Makes all that `work` does through this session one transaction, which commits if `work`
  /// returns and leaves no trace if it throws. After a conflict with another transaction `work` is
  /// run again, for up to two minutes.
  void transaction(const std::function<void()>& work) const;

  /// Stops the running operation, which then throws. Safe from any thread.
  void interrupt() const;

 private:
  std::shared_ptr<SessionState> state_;
};

}  // namespace sheaf
