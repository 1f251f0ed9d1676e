// One test for each way in which a careless user of LMDB loses data.

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <latch>
#include <thread>
#include <utility>

#include "base/limits.h"
#include "storage/test_store.h"
#include "support/catch.h"
#include "support/child_process.h"
#include "support/random.h"

namespace sheaf::storage {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::Matches;
using test::ChildProcess;
using test::code_thrown_by;

int read_counter(const Transaction& transaction) {
  const std::optional<Row> row = transaction.row("counter");
  return row ? std::stoi(std::string(row->verified_payload("counter"))) : 0;
}

constexpr auto increment = [](Transaction& transaction) {
  transaction.put_row("counter", std::to_string(read_counter(transaction) + 1));
};

/// Gives records 1 to 500 of the first table a payload of `letter`s.
void fill(Store& store, char letter, size_t size = 300) {
  store.write([&](Transaction& transaction) {
    RecordCursor cursor(transaction, {0});
    for (RecordId id{1}; id.value <= 500; id = id + 1) {
      cursor.put(id, 0, std::string(size, letter));
    }
  });
}

bool is_filled_with(const Transaction& transaction, char letter) {
  RecordCursor cursor(transaction, {0});
  for (RecordId id{1}; id.value <= 500; id = id + 1) {
    if (cursor.get(id).verified_payload().front() != letter) {
      return false;
    }
  }
  return true;
}

int overwrite_often(const std::string& path) {
  Store store(path, false);
  for (const char letter : std::string_view("bcdefg")) {
    fill(store, letter);
  }
  return 0;
}

TEST_CASE("looking at a store that does not exist creates nothing") {
  const test::TemporaryDirectory directory;
  Store store(directory / "store.sheaf", true);
  CHECK(read_counter(store.read()) == 0);
  CHECK(fs::is_empty(directory.path()));
  Store(store.path(), true).write(increment);
  CHECK(read_counter(store.read()) == 1);
}

TEST_CASE("writers share a commit, and one that fails takes nothing of the others' with it") {
  constexpr int kWriters = 12;
  TestStore tables;
  std::latch started(kWriters);
  std::atomic<int> failures = 0;
  std::vector<std::jthread> writers;
  const auto write = [&](int writer) {
    started.count_down();
    failures += code_thrown_by([&] {
                  tables.store.write([&](Transaction& transaction) {
                    increment(transaction);
                    transaction.create_record_table();  // Exhausts the pool, so the group restarts.
                    invariant(writer % 3 != 0, "this write fails");
                  });
                }).has_value();
  };
  tables.store.write([&](Transaction& /*transaction*/) {
    for (int writer = 0; writer < kWriters; ++writer) {
      writers.emplace_back(write, writer);
    }
    started.wait();
  });
  writers.clear();
  CHECK(failures == kWriters / 3);
  CHECK(read_counter(tables.store.read()) == kWriters - failures);
  CHECK(tables.store.read_with_buffered_writes().create_record_table().slot == 9);
  CHECK(page_faults(tables.store.file()).empty());
}

TEST_CASE("processes that race to create, open, grow and write one file lose no commit") {
  const test::TemporaryDirectory directory;
  const std::string path = directory / "store.sheaf";
  const auto work = [&] {
    for (int round = 0; round < 40; ++round) {
      Store store(path, false);
      RecordTable table;
      store.write([&](Transaction& transaction) {
        increment(transaction);
        table = transaction.create_record_table();
        RecordCursor(transaction, table).append({1}, std::to_string(getpid()));
      });
      const Transaction snapshot = store.read();
      invariant(RecordCursor(snapshot, table).get({1}).payload() == std::to_string(getpid()),
                "a table has one owner");
    }
    return 0;
  };
  ChildProcess first(work);
  ChildProcess second(work);
  // An opener that dies makes the one waiting behind it start at commit 0, unless they take turns.
  for (int round = 0; round < 30; ++round) {
    const ChildProcess victim([&]() -> int {
      while (true) {
        Store(path, false).read();
      }
    });
    std::this_thread::sleep_for(std::chrono::microseconds(100 * round));
  }
  CHECK(first.wait() == 0);
  CHECK(second.wait() == 0);
  CHECK(read_counter(Store(path, false).read()) == 80);
}

TEST_CASE("a snapshot survives a second open, a symbolic link, and the reuse of its table") {
  TestStore tables;
  fill(tables.store, 'a');
  const Transaction snapshot = tables.store.read();
  const std::string link = tables.directory / "link.sheaf";
  fs::create_symlink(tables.path, link);
  overwrite_often(tables.path);
  CHECK(ChildProcess([&] { return overwrite_often(link); }).wait() == 0);
  tables.store.write([&](Transaction& transaction) {
    transaction.drop(tables.records);
    CHECK(transaction.create_record_table().slot == tables.records.slot);
  });
  overwrite_often(tables.path);
  CHECK(is_filled_with(snapshot, 'a'));
}

TEST_CASE("a process that would not share the lock file is refused") {
  TestStore tables;
  std::string path = tables.directory / "other.sheaf";
  SECTION("a hard link") {
    fs::create_hard_link(tables.path, path);
  }
  SECTION("a store that was moved while open") {
    fs::rename(tables.path, path);
  }
  SECTION("a lock file that was deleted") {
    path = tables.path;
    fs::remove(path + "-lock");
  }
  const auto open = [&] {
    return static_cast<int>(code_thrown_by([&] { Store(path, false); }).value_or(Code{0}));
  };
  CHECK(ChildProcess(open).wait() == std::to_underlying(Code::kIllegalOperation));
}

TEST_CASE("a store that is deleted while open takes no writes, and a new one may have its name") {
  const test::TemporaryDirectory directory;
  Store store(directory / "store.sheaf", true);
  store.write(increment);
  fs::remove(store.path());
  CHECK(code_thrown_by([&] { store.write(increment); }) == Code::kIllegalOperation);
  const auto start_anew = [&] {
    Store fresh(store.path(), false);
    fresh.write(increment);
    return read_counter(fresh.read());
  };
  CHECK(ChildProcess(start_anew).wait() == 1);
}

TEST_CASE("a killed writer changes nothing, and a killed reader pins nothing") {
  TestStore tables;
  fill(tables.store, 'a');
  const auto die_in_a_write = [&] {
    Store store(tables.path, false);
    const Transaction snapshot = store.read();
    store.write([](Transaction& transaction) {
      increment(transaction);
      std::raise(SIGKILL);
    });
    return 0;
  };
  REQUIRE(ChildProcess(die_in_a_write).wait() == -SIGKILL);
  tables.store.write(increment);
  CHECK(read_counter(tables.store.read()) == 1);

  const auto overwrite = [&] { return overwrite_often(tables.path); };
  REQUIRE(ChildProcess(overwrite).wait() == 0);
  const uint64_t size = tables.store.file().size();
  REQUIRE(ChildProcess(overwrite).wait() == 0);
  CHECK(tables.store.file().size() < size * 5 / 4);
}

TEST_CASE("a claim ends with its owner") {
  TestStore tables;
  const DataFile& file = tables.store.file();
  std::optional<Claim> claim = file.claim();
  const int64_t token = claim->token;
  CHECK(file.is_claimed(token));
  claim.reset();
  CHECK(!file.is_claimed(token));
  CHECK(file.is_alone());
  CHECK(ChildProcess([&] { return Store(tables.path, false).file().is_alone(); }).wait() == 0);
}

TEST_CASE("snapshots are refused only past their limit") {
  TestStore tables;
  std::vector<std::unique_ptr<Transaction>> snapshots;
  const auto open_one = [&] { snapshots.emplace_back(new Transaction(tables.store.read())); };
  while (snapshots.size() < limits::kSnapshots) {
    open_one();
  }
  CHECK(code_thrown_by(open_one) == Code::kOperationFailed);
  snapshots.pop_back();
  CHECK(code_thrown_by(open_one) == std::nullopt);
}

TEST_CASE(
    "a full disk fails the write, leaves reads working, and is forgotten once there is room") {
  const rlim_t room = GENERATE(5000, 300'000);
  const test::TemporaryDirectory directory;
  const auto work = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    Store store(directory / "store.sheaf", true);
    rlimit limit{room, RLIM_INFINITY};
    setrlimit(RLIMIT_FSIZE, &limit);
    invariant(code_thrown_by([&] { fill(store, 'a', 1000); }) == Code::kOutOfDiskSpace, "it fails");
    invariant(read_counter(store.read()) == 0, "reads go on");
    limit.rlim_cur = RLIM_INFINITY;
    setrlimit(RLIMIT_FSIZE, &limit);
    fill(store, 'b', 1000);
    return is_filled_with(store.read(), 'b') ? 0 : 1;
  };
  CHECK(ChildProcess(work).wait() == 0);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a store opens in a small address space") {
  const test::TemporaryDirectory directory;
  const std::string path = directory / "store.sheaf";
  Store(path, false).write(increment);
  const auto work = [&] {
    const rlimit limit{rlim_t{2} << 30, RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    Store store(path, false);
    store.write(increment);
    return read_counter(store.read());
  };
  CHECK(ChildProcess(work).wait() == 2);
}
#endif

TEST_CASE("a read-only file or folder can be read") {
  const test::TemporaryDirectory directory;
  const std::string path = directory / "store.sheaf";
  Store(path, false).write(increment);
  fs::remove(path + "-lock");
  const auto [file_mode, folder_mode] =
      GENERATE(std::pair(0444, 0777), std::pair(0444, 0555), std::pair(0666, 0555));
  fs::permissions(path, static_cast<fs::perms>(file_mode));
  fs::permissions(directory.path(), static_cast<fs::perms>(folder_mode));
  const auto look = [&] {
    constexpr uid_t kNobody = 65534;
    invariant(geteuid() != 0 || setuid(kNobody) == 0, "permissions apply");
    Store store(path, true);
    invariant(!store.is_writable(), "the store knows");
    invariant(code_thrown_by([&] { store.write(increment); }) == Code::kIllegalOperation,
              "a write is refused");
    return read_counter(store.read());
  };
  CHECK(ChildProcess(look).wait() == 1);
  fs::permissions(directory.path(), fs::perms::owner_all);
}

TEST_CASE("a foreign or newer file is named as such, and left as it is") {
  const test::TemporaryDirectory directory;
  const std::string path = directory / "store.sheaf";
  const auto write_with_lmdb = [&](const char* table_name) {
    MDB_env* environment = nullptr;
    MDB_txn* transaction = nullptr;
    MDB_dbi table = 0;
    MDB_val key = to_lmdb("version");
    MDB_val value = to_lmdb("2");
    check(mdb_env_create(&environment));
    check(mdb_env_set_maxdbs(environment, 1));
    check(mdb_env_open(environment, path.c_str(), MDB_NOSUBDIR | MDB_NOSYNC, 0600));
    check(mdb_txn_begin(environment, nullptr, 0, &transaction));
    check(mdb_dbi_open(transaction, table_name, MDB_CREATE, &table));
    check(mdb_put(transaction, table, &key, &value, 0));
    check(mdb_txn_commit(transaction));
    mdb_env_close(environment);
  };
  std::string cause;
  SECTION("text") {
    std::ofstream(path) << "[{\"title\": \"Up\"}]";
    cause = ".*is not a Sheaf store.*";
  }
  SECTION("another program's LMDB file") {
    write_with_lmdb(nullptr);
    cause = ".*is an LMDB file but not a Sheaf store.*";
  }
  SECTION("a later format") {
    Store(path, false).write(increment);
    write_with_lmdb(kFormatTable);
    cause = ".*has a newer format.*";
  }
  const auto contents = [&] {
    return DataFile::open(path, DataFile::IfAbsent::kGiveNothing)->read(0, 1 << 20);
  };
  const std::string before = contents();
  CHECK_THROWS_WITH(Store(path, true).write(increment), Matches(cause));
  CHECK((contents() == before));
}

TEST_CASE("a file that is short of pages in use is truncated; one short of free pages is healthy") {
  test::Random random(1);
  TestStore tables;
  const std::string copy = tables.directory / "copy.sheaf";
  int short_files = 0;
  for (uint64_t round = 1; round < 60; ++round) {
    tables.store.write([&](Transaction& transaction) {
      RecordCursor cursor(transaction, tables.records);
      const uint64_t count = random.below(2 * round);
      for (uint64_t step = 0; step < 2 * count; ++step) {
        const RecordId id{1000 + step % count};
        step < count ? cursor.put(id, 0, std::string(9000, 'x')) : cursor.erase(id);
      }
      cursor.put({round}, 0, "kept");
    });
    short_files += PageReader(tables.store.file()).is_short();
    fs::copy_file(tables.path, copy, fs::copy_options::overwrite_existing);
    CHECK(code_thrown_by([&] { Store(copy, false); }) == std::nullopt);
  }
  CHECK(short_files > 0);

  fill(tables.store, 'a', 20'000);
  fs::copy_file(tables.path, copy, fs::copy_options::overwrite_existing);
  for (uint64_t size = fs::file_size(copy) - 1; size > 200; size = size * 3 / 4) {
    fs::resize_file(copy, size);
    CHECK_THROWS_WITH(Store(copy, false), Matches(".*is truncated.*"));
  }
}

}  // namespace
}  // namespace sheaf::storage
