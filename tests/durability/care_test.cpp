// `check`, `validate`, `backup` and `compact`, as a user runs them.

#include <filesystem>
#include <thread>

#include "bson/key.h"
#include "catalog/catalog.h"
#include "durability/workload.h"
#include "storage/entry_cursor.h"
#include "storage/record_cursor.h"
#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;
using storage::Transaction;

bool has(const std::string& text, std::string_view part) {
  return text.contains(part);
}

/// A store whose collection test.books has 300 documents, with record ids that equal their `n`.
struct Library {
  Library() {
    OpenStore store(path, false);
    for (int number = 1; number <= 300; ++number) {
      store.run(fmt::format(R"({{"insert": "books", "documents": [{{"_id": {0}, "n": {0},
          "title": "Volume {0}.", "text": "{1}"}}]}})",
                            number, std::string(500, 'x')));
    }
    store.run(
        R"({"createIndexes": "books", "indexes": [{"key": {"n": 1}, "name": "n", "unique": true},
        {"key": {"n": "minmax"}, "name": "blocks", "granularity": 16}]})");
  }

  Outcome sheaf(std::vector<std::string> arguments) const {
    return run_sheaf(directory.path(), std::move(arguments));
  }

  /// Writes behind the back of the write path.
  void tamper(FunctionRef<void(Transaction&, const catalog::Collection&)> work) const {
    storage::Store store(path, false);
    store.write([&](Transaction& transaction) {
      work(transaction, *catalog::Catalog(store).get(transaction, {"test", "books"}));
    });
  }

  /// Changes every copy of `text` in the file.
  void overwrite(std::string_view text) const {
    std::string bytes = read_file(path);
    for (size_t place = bytes.find(text); place != std::string::npos; place = bytes.find(text)) {
      bytes[place] = '?';
    }
    write_store(path, bytes);
  }

  bson::Document validate() const { return OpenStore(path).run(R"({"validate": "books"})"); }

  TemporaryDirectory directory;
  std::string path = directory / "store.sheaf";
};

TEST_CASE_METHOD(Library,
                 "check finds each way in which an index can be wrong, and repair mends it") {
  CHECK(sheaf({"check"}).output ==
        "test.books: ok, documents: 300, indexes: 3\nstore.sheaf is clean\n");
  CHECK(validate()["valid"].as_bool());
  const size_t healthy = fingerprint(path);
  const std::string finding =
      GENERATE("index n: DAMAGED: it lacks entries, first those of record 7",
               "index n: DAMAGED: it has 1 entries that belong to no document",
               "index blocks: DAMAGED: it lacks entries, first those of record 32");
  tamper([&](Transaction& transaction, const catalog::Collection& books) {
    storage::EntryCursor entries(transaction, books.index_named("n")->state().entries);
    if (has(finding, "blocks")) {
      storage::RecordCursor(transaction, books.index_named("blocks")->state().summaries).erase({2});
    } else if (has(finding, "lacks")) {
      entries.erase(bson::key_of(7), {{7}, 0});
    } else {
      entries.insert(bson::key_of(999), {{7}, 0});
    }
  });
  const Outcome found = sheaf({"check"});
  CAPTURE(found.output, found.errors);
  CHECK(found.status == 1);
  CHECK(has(found.output, finding));
  CHECK(has(found.errors, "--repair"));
  CHECK(!validate()["valid"].as_bool());

  CHECK(sheaf({"check", "--repair"}).status == 0);
  CHECK(sheaf({"check"}).status == 0);
  CHECK(fingerprint(path) == healthy);
}

TEST_CASE_METHOD(Library, "check finds a table that nothing owns") {
  tamper([](Transaction& transaction, const auto& /*books*/) { transaction.create_entry_table(); });
  CHECK(has(sheaf({"check"}).output, "a table without an owner"));
}

TEST_CASE_METHOD(Library, "a changed document is never returned, and salvage saves the others") {
  overwrite("Volume 42.");
  CHECK(code_thrown_by([&] { OpenStore(path).run(R"({"find": "books", "filter": {"n": 42}})"); }) ==
        Code::kDataCorruptionDetected);
  CHECK(validate()["corruptRecords"].as_view().front().value.as_integer() == 42);
  const std::string before = read_file(path);
  const Outcome found = sheaf({"check", "--repair"});
  CHECK(found.status == 1);
  CHECK(has(found.output, "1 of 300 documents are damaged, the first in record 42"));
  CHECK(has(found.errors, "--salvage"));

  CHECK(has(sheaf({"backup", "copy.sheaf"}).errors, "damaged"));
  CHECK(has(sheaf({"compact", "store.sheaf"}).errors, "damaged"));

  const Outcome saved = sheaf({"check", "--salvage", "new.sheaf"});
  CHECK(saved.status == 1);
  CHECK(has(saved.output, "test.books: copied: 299, lost: 1"));
  CHECK(has(sheaf({"check", "--store", "new.sheaf"}).output, "ok, documents: 299, indexes: 3"));
  CHECK(has(sheaf({"check", "--salvage", "new.sheaf"}).errors, "exists already"));
  CHECK((read_file(path) == before));
}

TEST_CASE_METHOD(Library, "salvage finds documents that no header leads to") {
  REQUIRE(sheaf({"compact"}).status == 0);
  write_store(path, read_file(path).replace(0, 8192, 8192, '\0'));
  const Outcome saved = sheaf({"check", "--salvage", "new.sheaf"});
  CHECK(has(saved.output, "lost_and_found.documents1: copied: 300"));
}

TEST_CASE_METHOD(Library, "a backup is one snapshot of a store that is being written") {
  OpenStore store(path, false);
  const std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      store.run(
          R"({"update": "books", "updates": [{"q": {}, "u": {"$inc": {"round": 1}}, "multi": true}]})");
    }
  });
  for (const std::string name : {"one.sheaf", "two.sheaf", "three.sheaf"}) {
    REQUIRE(sheaf({"backup", name}).status == 0);
    CHECK(is_clean(directory / name));
    const bson::Document rounds =
        OpenStore(directory / name).run(R"({"distinct": "books", "key": "round"})");
    CHECK(rounds["values"].as_view().count() <= 1);
  }
  CHECK(sheaf({"check"}).status == 0);
  CHECK(has(sheaf({"backup", "one.sheaf"}).errors, "exists already"));
}

TEST_CASE_METHOD(Library,
                 "compact gives space back, keeps permissions, and needs the file to itself") {
  {
    OpenStore store(path);
    store.run(R"({"delete": "books", "deletes": [{"q": {"n": {"$gt": 10}}, "limit": 0}]})");
    CHECK(has(sheaf({"compact"}).errors, "open in another program"));
  }
  const size_t state = fingerprint(path);
  const uint64_t size = fs::file_size(path);
  fs::permissions(path, static_cast<fs::perms>(0640));
  CHECK(sheaf({"compact"}).status == 0);
  CHECK(fs::file_size(path) < size / 3);
  CHECK(fs::status(path).permissions() == static_cast<fs::perms>(0640));
  CHECK(fingerprint(path) == state);
  OpenStore(path).run(R"({"insert": "books", "documents": [{"n": 0}]})");
  CHECK(is_clean(path));
}

TEST_CASE("the commands that care for a store do not create one") {
  const TemporaryDirectory directory;
  const auto words = GENERATE(values<std::vector<std::string>>(
      {{"check"}, {"check", "--salvage", "new"}, {"backup", "new"}, {"compact"}}));
  CHECK(has(run_sheaf(directory.path(), words).errors, "there is no store at store.sheaf"));
  CHECK(fs::is_empty(directory.path()));
}

}  // namespace
}  // namespace sheaf::test
