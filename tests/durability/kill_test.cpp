// `kill -9` at random moments, with a server, a shell, a loader and a backup on one file.

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>

#include "durability/workload.h"
#include "support/catch.h"
#include "support/process.h"
#include "support/random.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

constexpr int kKilled = 128 + SIGKILL;
constexpr int64_t kImportSizes[] = {3000, 20'000};

class KillTest {
 public:
  KillTest() {
    for (const int64_t size : kImportSizes) {
      std::ofstream input(directory_ / std::to_string(size));
      for (int64_t id = 0; id < size; ++id) {
        input << fmt::format("{{\"_id\": {}, \"size\": {}}}\n", id, size);
      }
    }
  }

  uint64_t kills() const { return kills_; }
  size_t acknowledged_counters() const { return least_.size(); }

  void kill_writers() {
    const std::string actor = SHEAF_SOURCE_DIRECTORY "/tests/durability/actor.js";
    ServerProcess server({"--store", path_});
    Process remote(launch({server.address(), "remote", actor}));
    Process direct(launch({path_, "direct", actor}));
    remote.read_until("started\n");
    direct.read_until("started\n");
    const int64_t size = random_.pick(kImportSizes);
    Process loader(launch({"import", std::to_string(size), "-d", "test", "-c", "imported", "--drop",
                           "--store", path_}));
    Process backup(launch({"backup", backup_path_, "--store", path_}));

    std::vector<Process*> victims{&server, &direct, &loader, &backup};
    while (!victims.empty()) {
      pause(50'000);
      std::swap(victims[random_.below(victims.size())], victims.back());
      victims.back()->signal(SIGKILL);
      victims.pop_back();
    }
    remote.signal(SIGKILL);
    note_acknowledgements(remote.wait().output);
    const Outcome shell = direct.wait();
    CAPTURE(shell.errors);
    REQUIRE(shell.status == kKilled);
    note_acknowledgements(shell.output);
    kills_ += 1 + !has_finished(server);

    const bool has_imported = has_finished(loader);
    const int64_t now_imported = imported_size();
    REQUIRE((now_imported == size || (!has_imported && now_imported == imported_)));
    imported_ = now_imported;
    kills_ += !has_imported;

    const bool has_backed_up = has_finished(backup);
    kills_ += !has_backed_up;
    if (has_backed_up || fs::exists(backup_path_)) {
      REQUIRE(fs::exists(backup_path_));
      read_counters(backup_path_);
      fs::remove(backup_path_);
    }
  }

  void kill_compaction() {
    Process compaction(launch({"compact", "--store", path_}));
    pause(60'000);
    compaction.signal(SIGKILL);
    kills_ += !has_finished(compaction);
    REQUIRE(imported_size() == imported_);
  }

  void verify() {
    std::map<std::string, int64_t> counters = read_counters(path_);
    for (const auto& [name, least] : least_) {
      CAPTURE(name);
      REQUIRE(counters[name] >= least);
    }
    REQUIRE(!has_unfinished_work(path_));
  }

 private:
  Launch launch(std::vector<std::string> words) const {
    words.insert(words.begin(), sheaf_binary());
    return {.words = std::move(words), .directory = directory_.path()};
  }

  void pause(uint64_t most_microseconds) {
    std::this_thread::sleep_for(std::chrono::microseconds(random_.below(most_microseconds)));
  }

  /// A program either ends well or was killed; it has no reason to fail.
  static bool has_finished(Process& process) {
    const Outcome outcome = process.wait();
    CAPTURE(outcome.errors);
    REQUIRE((outcome.status == 0 || outcome.status == kKilled));
    return outcome.status == 0;
  }

  void note_acknowledgements(const std::string& output) {
    std::istringstream lines(output.substr(0, output.rfind('\n') + 1));
    std::string database;
    std::string name;
    for (int64_t value = 0; lines >> database >> name >> value;) {
      least_[database.append(" ").append(name)] = value;
    }
  }

  static int64_t count(OpenStore& store, const std::string& database, std::string_view collection) {
    return store.run(fmt::format(R"({{"count": "{}"}})", collection), database)["n"].as_integer();
  }

  /// The one value that the documents have at `field`; 0 if there are none.
  static int64_t only_value(OpenStore& store, const std::string& database,
                            std::string_view collection, std::string_view field,
                            std::string_view filter = "{}") {
    const bson::Document reply = store.run(
        fmt::format(R"({{"distinct": "{}", "key": "{}", "query": {}}})", collection, field, filter),
        database);
    const bson::View values = reply["values"].as_view();
    REQUIRE(values.count() <= 1);
    return values.empty() ? 0 : *values.front().value.to_exact_integer();
  }

  int64_t imported_size() const {
    OpenStore store(path_);
    const int64_t size = count(store, "test", "imported");
    REQUIRE(only_value(store, "test", "imported", "size") == size);
    return size;
  }

  /// Requires that the store is clean and that no operation is half applied.
  static std::map<std::string, int64_t> read_counters(const std::string& path) {
    REQUIRE(is_clean(path));
    OpenStore store(path);
    std::map<std::string, int64_t> counters;
    for (const std::string database : {"direct", "remote"}) {
      const int64_t receipts = counters[database + " receipts"] =
          count(store, database, "receipts");
      REQUIRE(only_value(store, database, "accounts", "balance", R"({"_id": "to"})") == receipts);
      REQUIRE(only_value(store, database, "accounts", "balance", R"({"_id": "from"})") ==
              -receipts);
      counters[database + " round"] = only_value(store, database, "items", "round");
      counters[database + " batches"] = count(store, database, "batches");
      REQUIRE(counters[database + " batches"] % 5 == 0);
    }
    return counters;
  }

  TemporaryDirectory directory_;
  std::string path_ = directory_ / "store.sheaf";
  std::string backup_path_ = directory_ / "backup.sheaf";
  Random random_{1};
  std::map<std::string, int64_t> least_;
  int64_t imported_ = 0;
  uint64_t kills_ = 0;
};

TEST_CASE("a kill loses nothing that was acknowledged, and leaves nothing half done") {
  KillTest test;
  while (test.kills() < rounds("SHEAF_KILLS", 30)) {
    CAPTURE(test.kills());
    test.kill_writers();
    test.verify();
    test.kill_compaction();
    test.verify();
  }
  CHECK(test.acknowledged_counters() >= 3);
}

}  // namespace
}  // namespace sheaf::test
