#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "storage/format.h"
#include "storage/write_buffer.h"

struct MDB_txn;
struct MDB_cursor;

namespace sheaf::storage {

class Environment;
enum class Pool : uint8_t;

/// A row of the catalog table.
struct Row {
  std::string_view stored;

  /// Equal for equal rows, so it tells a cache whether a row has changed.
  uint64_t checksum() const { return load<uint64_t>(stored.data()); }
  /// Whether the checksum fits `key` and the payload.
  bool is_intact(std::string_view key) const;
  /// Throws DataCorruptionDetected unless the row is intact.
  std::string_view verified_payload(std::string_view key) const;
};

struct TableSize {
  uint64_t entries = 0;
  uint64_t bytes = 0;
};

/// The numbers of some tables, in order.
struct Slots {
  std::vector<uint32_t> records;
  std::vector<uint32_t> entries;

  bool operator==(const Slots&) const = default;
};

/// A consistent view of the store, from `Store`. What it returns is valid until it ends or writes.
///
/// One thread uses it at a time, with one exception on which parallel scans rest: while nothing
/// writes to it, any number of threads may read through it, each with cursors of its own.
class Transaction {
 public:
  enum class Mode { kRead, kBuffered, kWrite };

  Transaction(Environment& environment, Mode mode);
  /// Over a store that does not exist.
  explicit Transaction(Mode mode);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  Mode mode() const { return mode_; }
  /// Rises with every commit to the file. Only a hint: it can lag behind what is visible.
  uint64_t sequence() const;

  std::optional<Row> row(std::string_view key) const;
  /// Visits the rows whose keys start with `prefix`, in order. `visit` must not write.
  void for_each_row(std::string_view prefix, FunctionRef<void(std::string_view, Row)> visit) const;
  /// Throws DataCorruptionDetected unless every stored row is intact and can be found.
  void verify_rows() const;
  void put_row(std::string_view key, std::string_view payload);
  void erase_row(std::string_view key);

  /// Each gives an empty table.
  RecordTable create_record_table();
  EntryTable create_entry_table();
  /// Empties the table and returns it to its pool. Not for buffered transactions.
  void drop(RecordTable table);
  void drop(EntryTable table);

  /// The tables that have been created and not dropped.
  Slots slots_in_use() const;

  TableSize size_of(RecordTable table) const;
  TableSize size_of(EntryTable table) const;

  /// Undoes what `work` wrote if it throws. No cursor may be open when it starts or ends.
  /// A buffered transaction does not undo: its owner abandons it after any failure.
  void all_or_nothing(FunctionRef<void()> work);

 private:
  friend class WriteQueue;
  friend class CursorHandle;
  friend class RecordCursor;
  friend class EntryCursor;
  friend class StoredEntries;

  void commit();
  uint32_t take_slot(Pool pool);
  void release_slot(Pool pool, uint32_t slot);
  TableSize stored_size(Pool pool, uint32_t slot) const;
  /// LMDB's handle, or nothing for a table that exists only in the write buffer.
  std::optional<unsigned> table_handle(Pool pool, uint32_t slot) const;

  Environment* environment_ = nullptr;
  MDB_txn* handle_ = nullptr;
  Mode mode_;
  std::array<uint32_t, 2> pool_sizes_{};
  std::unique_ptr<WriteBuffer> buffer_;
  /// Opening a cursor is the one read that changes an LMDB transaction: it loads the table's root.
  mutable std::mutex cursor_mutex_;
};

/// Owns an LMDB cursor, which is null for a table that exists only in a write buffer.
class CursorHandle {
 public:
  CursorHandle(const Transaction& transaction, std::optional<unsigned> table);
  CursorHandle(const CursorHandle&) = delete;
  CursorHandle& operator=(const CursorHandle&) = delete;
  ~CursorHandle();

  MDB_cursor* get() const { return cursor_; }

 private:
  std::mutex& mutex_;
  MDB_cursor* cursor_ = nullptr;
};

}  // namespace sheaf::storage
