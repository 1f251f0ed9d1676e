// Many clients at once. $SHEAF_FULL_LOAD makes these a minute of transfers and 10,000 cycles.
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <random>
#include <utility>

#include "base/clock.h"
#include "base/limits.h"
#include "bson/json.h"
#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "wire/socket.h"

namespace sheaf::test {
namespace {

const bool kFullLoad = std::getenv("SHEAF_FULL_LOAD") != nullptr;

constexpr int kClients = 64;
constexpr int kAccounts = 100;
constexpr int kOpeningBalance = 1000;
constexpr int kTotal = kAccounts * kOpeningBalance;

/// A client with a session of its own. It throws for any failure but a conflict.
class Teller {
 public:
  Teller(int port, int number) : socket_(port), number_(number), random_(number) {}

  /// Moves money between the two collections, by reading each balance and setting it.
  bool transfer() {
    begin();
    const int amount = static_cast<int>(random_() % 50);
    return adjust("current", -amount) && adjust("savings", amount) &&
           run(R"("commitTransaction": 1)", "admin").has_value();
  }

  int64_t audit() {
    begin();
    const int64_t total = sum_of("current") + sum_of("savings");
    run(R"("abortTransaction": 1)", "admin");
    return total;
  }

 private:
  void begin() {
    ++transaction_;
    starts_ = true;
  }

  /// Gives nothing if the transaction met a conflict.
  std::optional<bson::Document> run(std::string_view fields, std::string_view database = "bank") {
    bson::Document reply = socket_.run(fmt::format(
        R"({{{}, "$db": "{}", "lsid": {{"id": {{"$uuid": "00000000-0000-4000-8000-{:012}"}}}},
             "txnNumber": {{"$numberLong": "{}"}}, "autocommit": false {}}})",
        fields, database, number_, transaction_,
        std::exchange(starts_, false) ? R"(, "startTransaction": true)" : ""));
    if (reply["ok"].is_truthy() && !reply["writeErrors"].is_present()) {
      return reply;
    }
    if (reply["code"].as_integer() != std::to_underlying(Code::kWriteConflict) ||
        reply["errorLabels"].as_view().front().value.as_string() != "TransientTransactionError") {
      fail(Code::kOperationFailed, "{} gave {}", fields, bson::to_json(reply));
    }
    return std::nullopt;
  }

  int64_t money_in(std::string_view query) {
    const bson::Document reply = run(query).value();
    const bson::View batch = reply["cursor"].as_view()["firstBatch"].as_view();
    return batch.front().value.as_view()["money"].as_integer();
  }

  int64_t sum_of(std::string_view collection) {
    return money_in(fmt::format(R"("aggregate": "{}", "cursor": {{}},
        "pipeline": [{{"$group": {{"_id": 0, "money": {{"$sum": "$money"}}}}}}])",
                                collection));
  }

  bool adjust(std::string_view collection, int amount) {
    const std::string filter = fmt::format(R"({{"_id": {}}})", random_() % (kAccounts / 2));
    const int64_t money =
        money_in(fmt::format(R"("find": "{}", "filter": {})", collection, filter));
    return run(fmt::format(R"("update": "{}", "updates": [{{"q": {}, "u": {{"money": {}}}}}])",
                           collection, filter, money + amount))
        .has_value();
  }

  Socket socket_;
  int number_;
  std::mt19937 random_;
  int transaction_ = 0;
  bool starts_ = false;
};

/// Gives the number of snapshots that showed a wrong total.
int work_as_teller(int port, int number) {
  constexpr int kLeastTransfers = 5;
  const Stopwatch working;
  Teller teller(port, number);
  int wrong_totals = 0;
  for (int done = 0; done < kLeastTransfers || (kFullLoad && working.seconds() < 60);) {
    done += teller.transfer() ? 1 : 0;
    wrong_totals += teller.audit() != kTotal ? 1 : 0;
  }
  return wrong_totals;
}

/// ThreadSanitizer, in a server built with it, reports on stderr and in the exit status.
void check_clean_stop(ServerProcess& server) {
  server.signal(SIGTERM);
  const Outcome outcome = server.wait();
  CAPTURE(outcome.errors);
  CHECK(outcome.status == 0);
}

TEST_CASE("transfers in transactions keep the total, in every snapshot", "[load]") {
  const TemporaryDirectory folder;
  ServerProcess server({"--store", folder / "bank.sheaf"});
  Socket manager(server.port());
  for (int account = 0; account < kAccounts; ++account) {
    manager.run(fmt::format(
        R"({{"insert": "{}", "documents": [{{"_id": {}, "money": {}}}], "$db": "bank"}})",
        account % 2 == 0 ? "current" : "savings", account / 2, kOpeningBalance));
  }
  std::vector<std::future<int>> tellers;
  tellers.reserve(kClients);
  for (int number = 0; number < kClients; ++number) {
    tellers.push_back(std::async(std::launch::async, work_as_teller, server.port(), number));
  }
  CHECK(manager
            .run(R"({"createIndexes": "current", "$db": "bank",
                        "indexes": [{"key": {"money": 1}, "name": "money"}]})")["ok"]
            .is_truthy());
  for (std::future<int>& wrong_totals : tellers) {
    CHECK(wrong_totals.get() == 0);
  }
  CHECK(Teller(server.port(), kClients).audit() == kTotal);
  CHECK(manager.run(R"({"validate": "current", "$db": "bank"})")["valid"].is_truthy());
  check_clean_stop(server);
}

struct Footprint {
  int64_t file_bytes;
  int64_t heap_bytes;
  int64_t open_files;
};

Footprint footprint_of(const ServerProcess& server, const std::string& store) {
  const std::string process = fmt::format("/proc/{}/", server.id());
  std::ifstream status(process + "status");
  for (std::string word; status >> word && word != "RssAnon:";) {
  }
  int64_t kibibytes = 0;
  status >> kibibytes;
  return {static_cast<int64_t>(std::filesystem::file_size(store)), kibibytes * 1024,
          std::distance(std::filesystem::directory_iterator(process + "fd"), {})};
}

TEST_CASE("creating and dropping collections leaks nothing") {
  const TemporaryDirectory folder;
  ServerProcess server({"--ephemeral"}, {"TMPDIR=" + folder.path()});
  Socket socket(server.port());
  int serial = 0;
  const auto cycle = [&](int times) {
    for (const int end = serial + times; serial < end; ++serial) {
      for (const std::string_view command :
           {R"("insert": "c{}", "documents": [{{"a": "some words"}}])",
            R"("createIndexes": "c{}", "indexes": [{{"key": {{"a": 1}}, "name": "a"}}])",
            R"("find": "c{}", "filter": {{"a": 1}})", R"("drop": "c{}")"}) {
        const std::string fields = fmt::format(fmt::runtime(command), serial);
        REQUIRE(socket.run("{" + fields + R"(, "$db": "test"})")["ok"].is_truthy());
      }
    }
  };
  // Caches and statistics fill up to their bounds first.
  cycle(limits::kQueryShapes + 500);
  const std::string store =
      std::filesystem::directory_iterator(folder.path())->path() / "store.sheaf";
  const Footprint before = footprint_of(server, store);
  // A leak shows in every round, and the allocator's own steps only in some.
  Footprint after = before;
  int64_t least_heap_growth = INT64_MAX;
  for (int round = 0; round < 4; ++round) {
    cycle(kFullLoad ? 2500 : 500);
    const Footprint earlier = std::exchange(after, footprint_of(server, store));
    least_heap_growth = std::min(least_heap_growth, after.heap_bytes - earlier.heap_bytes);
  }
  CHECK(least_heap_growth <= 16 * 1024);
  CHECK(after.file_bytes - before.file_bytes <= 256 * 1024);
  CHECK(after.open_files == before.open_files);
  check_clean_stop(server);
}

}  // namespace
}  // namespace sheaf::test
