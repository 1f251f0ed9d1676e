#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "base/function_ref.h"
#include "storage/data_file.h"
#include "storage/transaction.h"

namespace sheaf::storage {

using Write = FunctionRef<void(Transaction&)>;

/// A small write may share its commit with others. One that may touch much of the file runs alone,
/// because LMDB cannot spill the pages of a nested transaction.
enum class WriteSize { kSmall, kLarge };

/// The store file. Thread-safe, and other processes may use the file at the same time.
/// It must outlive its transactions.
class Store {
 public:
  /// Opens the file if it exists; otherwise the first write creates it.
  /// A store that is not `durable` never syncs, and a power cut may destroy it.
  Store(std::string path, bool durable);

  const std::string& path() const { return path_; }

  /// A snapshot of what is committed now. It never waits for a writer. Pages that it can see are
  /// not reused while it lives, so keep it short.
  Transaction read() { return begin(Transaction::Mode::kRead); }

  /// A snapshot that also takes writes, which only it sees and which end with it.
  Transaction read_with_buffered_writes() { return begin(Transaction::Mode::kBuffered); }

  /// Runs `write` and returns once its changes are on disk. If it throws, nothing has changed.
  ///
  /// It may run on another thread. Unless it is large and creates no table, it may run more than
  /// once, so it must start from scratch each time and have no lasting effect outside its
  /// transaction. It must not call `Store::write`.
  void write(Write write, WriteSize size = WriteSize::kSmall);

  bool exists() { return environment(DataFile::IfAbsent::kGiveNothing) != nullptr; }
  bool is_writable();

  /// Creates the file if need be.
  const DataFile& file();
  /// For this folder's own files. Creates the file if need be.
  Environment& environment() { return *environment(DataFile::IfAbsent::kCreate); }

 private:
  Environment* environment(DataFile::IfAbsent if_absent);
  Transaction begin(Transaction::Mode mode);

  std::string path_;
  bool durable_;
  std::mutex opening_mutex_;
  std::shared_ptr<Environment> owner_;
  std::atomic<Environment*> environment_ = nullptr;
};

}  // namespace sheaf::storage
