#include "storage/environment.h"

#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "storage/format.h"

namespace sheaf::storage {
namespace {

#if defined(__SANITIZE_THREAD__)
constexpr size_t kLargestMap = size_t{1} << 33;  // The sanitizer leaves little address space.
#else
constexpr size_t kLargestMap = size_t{1} << 40;
#endif
constexpr size_t kSmallestMap = size_t{1} << 24;
constexpr unsigned kReaderSlots = 4096;
constexpr size_t kIdleReaders = 32;
constexpr size_t kFixedTables = 3;
constexpr uint32_t kFirstPoolSize = 4;
/// LMDB's own table of table names.
constexpr MDB_dbi kMainTable = 1;
constexpr std::string_view kVersionKey = "version";

struct PoolLayout {
  char prefix;
  unsigned flags;
};
constexpr PoolLayout kPoolLayouts[] = {{'r', MDB_INTEGERKEY}, {'e', MDB_DUPSORT | MDB_DUPFIXED}};

using OwnedTransaction = std::unique_ptr<MDB_txn, decltype(&mdb_txn_abort)>;

size_t stored_table_count(MDB_txn* transaction) {
  MDB_stat statistics{};
  check(mdb_stat(transaction, kMainTable, &statistics));
  return statistics.ms_entries;
}

/// Opening a file twice in one process would drop its locks and overwrite live snapshots.
struct OpenFiles {
  std::mutex mutex;
  std::condition_variable closed;
  std::map<std::pair<dev_t, ino_t>, std::weak_ptr<Environment>> environments;
};

OpenFiles& open_files() {
  static auto* const files = new OpenFiles;  // Outlives environments that are closed at exit.
  return *files;
}

void close_environment(Environment* environment) {
  const std::lock_guard lock(open_files().mutex);
  open_files().environments.erase(environment->file().identity());
  delete environment;
  open_files().closed.notify_all();
}

}  // namespace

std::shared_ptr<Environment> Environment::open(DataFile file, bool durable) {
  OpenFiles& files = open_files();
  const auto identity = file.identity();
  std::unique_lock lock(files.mutex);
  for (; files.environments.contains(identity); files.closed.wait(lock)) {
    if (std::shared_ptr<Environment> shared = files.environments[identity].lock()) {
      return shared;
    }
  }
  std::shared_ptr<Environment> opened(new Environment(std::move(file), durable), close_environment);
  files.environments[identity] = opened;
  return opened;
}

Environment::Environment(DataFile file, bool durable)
    : file_(std::move(file)), writable_(file_.is_writable()) {
  const Descriptor opening = file_.lock_for_opening();
  file_.check_header();
  try {
    int status = map(!writable_ ? MDB_RDONLY : durable ? 0 : MDB_NOSYNC);
    if (status == EACCES) {
      // The lock file cannot be written, so this process can only look.
      writable_ = false;
      status = map(MDB_RDONLY | MDB_NOLOCK);
    }
    check(status);
    mdb_reader_check(handle(), nullptr);
    open_fixed_tables();
    open_pools({});
  } catch (...) {
    handle_.reset();  // While other openers are still kept out.
    throw;
  }
}

Environment::~Environment() {
  for (MDB_txn* reader : idle_readers_) {
    mdb_txn_abort(reader);
  }
}

int Environment::map(unsigned flags) {
  int status = ENOMEM;
  for (size_t size = kLargestMap; status == ENOMEM && size >= kSmallestMap; size /= 2) {
    handle_.reset();
    MDB_env* created = nullptr;
    check(mdb_env_create(&created));
    handle_.reset(created);
    check(mdb_env_set_maxdbs(created, kMaxTables));
    check(mdb_env_set_maxreaders(created, kReaderSlots));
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
  if (stored_table_count(transaction.get()) == 0 && writable_) {
    transaction.reset();
    create_fixed_tables();
    return;
  }
  MDB_dbi format_table = 0;
  MDB_val key = to_lmdb(kVersionKey);
  MDB_val version{};
  if (mdb_dbi_open(transaction.get(), "sheaf", 0, &format_table) != MDB_SUCCESS ||
      !found(mdb_get(transaction.get(), format_table, &key, &version))) {
    fail(Code::kUnsupportedFormat, "{} is an LMDB file but not a Sheaf store, or it is damaged",
         file_.path());
  }
  if (from_lmdb(version) != std::to_string(kFormatVersion)) {
    fail(Code::kUnsupportedFormat,
         "{} has a newer format than {}, which this Sheaf reads; upgrade Sheaf to open it",
         file_.path(), kFormatVersion);
  }
  check(mdb_dbi_open(transaction.get(), "catalog", 0, &catalog_table_));
  check(mdb_dbi_open(transaction.get(), "long keys", 0, &long_key_table_));
  check(mdb_txn_commit(transaction.release()));
}

void Environment::create_fixed_tables() {
  OwnedTransaction transaction(begin(0), mdb_txn_abort);
  MDB_dbi format_table = 0;
  const std::string version_text = std::to_string(kFormatVersion);
  MDB_val key = to_lmdb(kVersionKey);
  MDB_val version = to_lmdb(version_text);
  check(mdb_dbi_open(transaction.get(), "sheaf", MDB_CREATE, &format_table));
  check(mdb_put(transaction.get(), format_table, &key, &version, 0));
  check(mdb_dbi_open(transaction.get(), "catalog", MDB_CREATE, &catalog_table_));
  check(mdb_dbi_open(transaction.get(), "long keys", MDB_CREATE, &long_key_table_));
  check(mdb_txn_commit(transaction.release()));
  open_pools({kFirstPoolSize, kFirstPoolSize});
  sync_parent_directory(file_.path());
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
      const std::string name = kPoolLayouts[pool].prefix + std::to_string(slot);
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

MDB_txn* Environment::begin_write() {
  if (!writable_) {
    fail(Code::kIllegalOperation, "cannot write to {}: the file or its folder is read-only",
         file_.path());
  }
  if (since_reader_check_.seconds() > 1) {
    // A reader that was killed pins its snapshot, and the file grows, until its slot is cleared.
    mdb_reader_check(handle(), nullptr);
    since_reader_check_ = {};
  }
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
