#include "storage/environment.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "storage/format.h"
#include "storage/page_reader.h"

namespace sheaf::storage {
namespace {

#if defined(__SANITIZE_THREAD__)
constexpr size_t kLargestMap = size_t{1} << 33;  // The sanitizer leaves little address space.
#else
constexpr size_t kLargestMap = limits::kStoreBytes;
#endif
constexpr size_t kSmallestMap = size_t{1} << 24;
constexpr size_t kIdleReaders = 32;
constexpr size_t kFixedTables = 3;
constexpr uint32_t kFirstPoolSize = 4;
/// LMDB's own table of table names.
constexpr MDB_dbi kMainTable = 1;
constexpr std::string_view kVersionKey = "version";

constexpr PoolLayout kPoolLayouts[] = {kRecordLayout, kEntryLayout};

using OwnedTransaction = std::unique_ptr<MDB_txn, decltype(&mdb_txn_abort)>;

size_t stored_table_count(MDB_txn* transaction) {
  MDB_stat statistics{};
  check(mdb_stat(transaction, kMainTable, &statistics));
  return statistics.ms_entries;
}

/// Under `ulimit -v` the map leaves most of the address space to the heap.
size_t wanted_map_size(uint64_t file_size) {
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  const size_t share = std::max<uint64_t>(address_space.rlim_cur / 4, 2 * file_size);
  return std::clamp(share / kSmallestMap * kSmallestMap, kSmallestMap, kLargestMap);
}

/// Opening a file twice in one process would drop its locks and overwrite live snapshots.
/// A forked child must not use its parent's environments, so the process is part of the key.
struct OpenFiles {
  using Key = std::pair<pid_t, std::pair<dev_t, ino_t>>;

  std::mutex mutex;
  std::condition_variable closed;
  std::map<Key, std::weak_ptr<Environment>> environments;
};

OpenFiles& open_files() {
  static auto* const files = new OpenFiles;  // Outlives environments that are closed at exit.
  return *files;
}

}  // namespace

std::shared_ptr<Environment> Environment::open(DataFile file, bool durable) {
  OpenFiles& files = open_files();
  const OpenFiles::Key key{getpid(), file.identity()};
  std::unique_lock lock(files.mutex);
  for (; files.environments.contains(key); files.closed.wait(lock)) {
    if (std::shared_ptr<Environment> shared = files.environments[key].lock()) {
      if (durable && !shared->durable_.exchange(true)) {
        mdb_env_set_flags(shared->handle(), MDB_NOSYNC, 0);
      }
      return shared;
    }
  }
  const auto close = [&files, key](Environment* environment) {
    const std::lock_guard closing(files.mutex);
    files.environments.erase(key);
    delete environment;
    files.closed.notify_all();
  };
  std::shared_ptr<Environment> opened(new Environment(std::move(file), durable), close);
  files.environments[key] = opened;
  return opened;
}

Environment::Environment(DataFile file, bool durable) : file_(std::move(file)), durable_(durable) {
  const Descriptor opening = file_.lock_for_opening();
  if (!file_.is_mapped_elsewhere()) {
    check_openable(file_);
    lock_file_error_ = file_.prepare_lock_file();
  }
  const bool is_new = file_.size() == 0;
  if (is_new) {
    check(lock_file_error_);
  }
  try {
    attach();
    open_fixed_tables();
    open_pools({});
  } catch (...) {
    handle_.reset();  // While other openers are still kept out.
    if (is_new) {
      // Half a header, as a full disk leaves it, would pass for a truncated store.
      std::ignore = truncate(file_.path().c_str(), 0);
    }
    throw;
  }
}

Environment::~Environment() {
  for (MDB_txn* reader : idle_readers_) {
    mdb_txn_abort(reader);
  }
}

void Environment::attach() {
  if (lock_file_error_ == 0) {
    const int status = map(!file_.is_writable() ? MDB_RDONLY : durable_ ? 0 : MDB_NOSYNC);
    if (status != EACCES) {
      check(status);
      file_.join_lock_file();
      mdb_reader_check(handle(), nullptr);
      return;
    }
    lock_file_error_ = status;
  }
  refuse_unguarded_read();
  check(map(MDB_RDONLY | MDB_NOLOCK));
}

void Environment::refuse_unguarded_read() const {
  if (lock_file_error_ != 0 && file_.is_mapped_elsewhere()) [[unlikely]] {
    fail(Code::kIllegalOperation,
         "cannot read {} while another program has it open, because its lock file cannot be "
         "written ({})",
         file_.path(), mdb_strerror(lock_file_error_));
  }
}

int Environment::map(unsigned flags) {
  int status = ENOMEM;
  for (size_t size = wanted_map_size(file_.size()); status == ENOMEM && size >= kSmallestMap;
       size /= 2) {
    handle_.reset();
    MDB_env* created = nullptr;
    check(mdb_env_create(&created));
    handle_.reset(created);
    check(mdb_env_set_maxdbs(created, kMaxTables));
    check(mdb_env_set_maxreaders(created, limits::kSnapshots));
    check(mdb_env_set_mapsize(created, size));
    status = mdb_env_open(created, file_.path().c_str(), flags | MDB_NOSUBDIR | MDB_NOTLS, 0600);
  }
  return status;
}

MDB_txn* Environment::begin(unsigned flags) {
  MDB_txn* transaction = nullptr;
  int status = mdb_txn_begin(handle(), nullptr, flags, &transaction);
  if (status == MDB_READERS_FULL) {
    mdb_reader_check(handle(), nullptr);
    status = mdb_txn_begin(handle(), nullptr, flags, &transaction);
  }
  check(status);
  return transaction;
}

void Environment::open_fixed_tables() {
  OwnedTransaction transaction(begin(MDB_RDONLY), mdb_txn_abort);
  if (stored_table_count(transaction.get()) == 0 && is_writable()) {
    transaction.reset();
    create_fixed_tables();
    return;
  }
  MDB_dbi format_table = 0;
  MDB_val key = to_lmdb(kVersionKey);
  MDB_val version{};
  if (mdb_dbi_open(transaction.get(), kFormatTable, 0, &format_table) != MDB_SUCCESS ||
      !found(mdb_get(transaction.get(), format_table, &key, &version))) {
    fail(Code::kUnsupportedFormat, "{} is an LMDB file but not a Sheaf store, or it is damaged",
         file_.path());
  }
  if (from_lmdb(version) != std::to_string(kFormatVersion)) {
    fail(Code::kUnsupportedFormat,
         "{} has a newer format than {}, which this Sheaf reads; upgrade Sheaf to open it",
         file_.path(), kFormatVersion);
  }
  check(mdb_dbi_open(transaction.get(), kCatalogTable, 0, &catalog_table_));
  check(mdb_dbi_open(transaction.get(), kLongKeyTable, 0, &long_key_table_));
  check(mdb_txn_commit(transaction.release()));
}

void Environment::create_fixed_tables() {
  OwnedTransaction transaction(begin(0), mdb_txn_abort);
  MDB_dbi format_table = 0;
  const std::string version_text = std::to_string(kFormatVersion);
  MDB_val key = to_lmdb(kVersionKey);
  MDB_val version = to_lmdb(version_text);
  check(mdb_dbi_open(transaction.get(), kFormatTable, MDB_CREATE, &format_table));
  check(mdb_put(transaction.get(), format_table, &key, &version, 0));
  check(mdb_dbi_open(transaction.get(), kCatalogTable, MDB_CREATE, &catalog_table_));
  check(mdb_dbi_open(transaction.get(), kLongKeyTable, MDB_CREATE, &long_key_table_));
  check(mdb_txn_commit(transaction.release()));
  open_pools({kFirstPoolSize, kFirstPoolSize});
}

size_t Environment::open_table_count() const {
  return kFixedTables + pool_size(Pool::kRecords) + pool_size(Pool::kEntries);
}

void Environment::open_pools(std::array<uint32_t, 2> more) {
  // LMDB lets only one transaction of a process open handles at a time.
  const std::lock_guard lock(opening_mutex_);
  OwnedTransaction transaction(begin(more[0] + more[1] > 0 ? 0 : MDB_RDONLY), mdb_txn_abort);
  std::array<uint32_t, 2> sizes{};
  for (size_t pool = 0; pool < pools_.size(); ++pool) {
    const uint32_t create_until = pools_[pool].size + more[pool];
    for (uint32_t& slot = sizes[pool] = pools_[pool].size;; ++slot) {
      const std::string name = kPoolLayouts[pool].table_name(slot);
      const unsigned flags = kPoolLayouts[pool].flags | (slot < create_until ? MDB_CREATE : 0);
      if (!found(
              mdb_dbi_open(transaction.get(), name.c_str(), flags, &pools_[pool].handles[slot]))) {
        break;
      }
    }
  }
  if (stored_table_count(transaction.get()) != kFixedTables + sizes[0] + sizes[1]) {
    fail(Code::kDataCorruptionDetected, "{} is damaged: its list of tables is wrong", file_.path());
  }
  check(mdb_txn_commit(transaction.release()));
  pools_[0].size = sizes[0];
  pools_[1].size = sizes[1];
}

void Environment::grow(Pool pool) {
  const size_t used = open_table_count() - kFixedTables;
  if (used >= limits::kTables) {
    fail(Code::kOperationFailed, "a store holds at most {} collections and indexes together",
         limits::kTables);
  }
  std::array<uint32_t, 2> more{};
  more[static_cast<size_t>(pool)] =
      std::min<size_t>(kFirstPoolSize + pool_size(pool) / 16, limits::kTables - used);
  open_pools(more);
}

MDB_txn* Environment::begin_read() {
  refuse_unguarded_read();
  while (true) {
    const size_t known = open_table_count();
    OwnedTransaction reader(nullptr, mdb_txn_abort);
    if (const std::lock_guard lock(idle_mutex_); !idle_readers_.empty()) {
      reader.reset(idle_readers_.back());
      idle_readers_.pop_back();
    }
    if (reader) {
      check(mdb_txn_renew(reader.get()));
    } else {
      reader.reset(begin(MDB_RDONLY));
    }
    if (stored_table_count(reader.get()) <= known) {
      return reader.release();
    }
    reader.reset();
    open_pools({});
  }
}

void Environment::end_read(MDB_txn* transaction) {
  mdb_txn_reset(transaction);
  const std::lock_guard lock(idle_mutex_);
  if (idle_readers_.size() < kIdleReaders) {
    idle_readers_.push_back(transaction);
  } else {
    mdb_txn_abort(transaction);
  }
}

void Environment::prepare_to_write() {
  if (!is_writable()) {
    const bool full = lock_file_error_ == ENOSPC || lock_file_error_ == EDQUOT;
    fail(full ? Code::kOutOfDiskSpace : Code::kIllegalOperation, "cannot write to {}: {}",
         file_.path(),
         full ? "the disk had no room for its lock file; make room and open it again"
              : "the file or its folder is read-only");
  }
  if (durable_ && file_.is_deleted()) {
    fail(Code::kIllegalOperation, "cannot write to {}: it was deleted or replaced while open",
         file_.path());
  }
  if (durable_ && !name_is_synced_) {
    // Whoever created or renamed the file may not have lived to sync its name.
    sync_parent_directory(file_.path());
    name_is_synced_ = true;
  }
  if (since_reader_check_.seconds() > 1) {
    // A reader that was killed pins its snapshot, and the file grows, until its slot is cleared.
    mdb_reader_check(handle(), nullptr);
    since_reader_check_ = {};
  }
}

MDB_txn* Environment::begin_write() {
  prepare_to_write();
  while (true) {
    const size_t known = open_table_count();
    OwnedTransaction writer(begin(0), mdb_txn_abort);
    MDB_envinfo information{};
    check(mdb_env_info(handle(), &information));
    if (mdb_txn_id(writer.get()) != information.me_last_txnid + 1) {
      fail(Code::kDataCorruptionDetected,
           "the lock file of {} disagrees with it; close every program that has it open",
           file_.path());
    }
    if (stored_table_count(writer.get()) <= known) {
      return writer.release();
    }
    writer.reset();
    open_pools({});
  }
}

}  // namespace sheaf::storage
