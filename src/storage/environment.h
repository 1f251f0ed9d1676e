#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "storage/data_file.h"
#include "storage/lmdb.h"
#include "storage/write_queue.h"

namespace sheaf::storage {

/// Tables are numbered slots in two pools. They are emptied and reused but never deleted, because
/// LMDB gives a deleted table's handle to another table under the feet of running readers.
enum class Pool : uint8_t { kRecords, kEntries };

/// Thrown through a write that needs a table which the pool lacks; the write then runs again.
struct PoolExhausted {
  Pool pool;
};

/// One open LMDB file with its table handles. A process has at most one for each file.
class Environment {
 public:
  /// Shares the environment that this process already has for `file`, if any.
  static std::shared_ptr<Environment> open(DataFile file, bool durable);
  ~Environment();

  const DataFile& file() const { return file_; }
  bool is_writable() const { return file_.is_writable() && lock_file_error_ == 0; }
  MDB_env* handle() const { return handle_.get(); }
  std::atomic<unsigned>& buffered_transactions() { return buffered_transactions_; }
  WriteQueue& write_queue() { return write_queue_; }

  /// Each transaction that these give has a handle for every table that it can see.
  MDB_txn* begin_read();
  void end_read(MDB_txn* transaction);
  MDB_txn* begin_write();

  MDB_dbi catalog_table() const { return catalog_table_; }
  MDB_dbi long_key_table() const { return long_key_table_; }
  uint32_t pool_size(Pool pool) const { return pool_of(pool).size; }
  MDB_dbi table(Pool pool, uint32_t slot) const { return pool_of(pool).handles[slot]; }

  /// Adds empty tables, in a transaction of its own.
  void grow(Pool pool);

 private:
  static constexpr unsigned kMaxTables = 8192;

  struct TablePool {
    std::array<MDB_dbi, kMaxTables> handles;
    std::atomic<uint32_t> size = 0;
  };

  Environment(DataFile file, bool durable);

  const TablePool& pool_of(Pool pool) const { return pools_[static_cast<size_t>(pool)]; }
  size_t open_table_count() const;

  void attach();
  int map(unsigned flags);
  /// Without the lock file, writers do not know of a snapshot and would overwrite it.
  void refuse_unguarded_read() const;
  void prepare_to_write();
  void open_fixed_tables();
  void create_fixed_tables();
  /// Opens the handles of pooled tables that exist, after creating up to `more` of each pool.
  void open_pools(std::array<uint32_t, 2> more);
  MDB_txn* begin(unsigned flags);

  DataFile file_;
  std::atomic<bool> durable_;
  /// Why the lock file is not in use, so that this process can only look; else 0.
  int lock_file_error_ = 0;
  bool name_is_synced_ = false;
  std::unique_ptr<MDB_env, decltype(&mdb_env_close)> handle_{nullptr, mdb_env_close};
  MDB_dbi catalog_table_ = 0;
  MDB_dbi long_key_table_ = 0;
  std::array<TablePool, 2> pools_;
  std::mutex opening_mutex_;
  std::mutex idle_mutex_;
  std::vector<MDB_txn*> idle_readers_;
  std::atomic<unsigned> buffered_transactions_ = 0;
  Stopwatch since_reader_check_;
  WriteQueue write_queue_{*this};
};

}  // namespace sheaf::storage
