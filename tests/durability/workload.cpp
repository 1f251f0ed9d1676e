#include "durability/workload.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "bson/json.h"
#include "catalog/check.h"
#include "catalog/unfinished_work.h"
#include "commands/bulk_load.h"
#include "storage/entry_cursor.h"
#include "storage/record_cursor.h"
#include "support/random.h"

namespace sheaf::test {
namespace {

std::string random_document(Random& random, uint64_t id) {
  const std::string name = random.text(random.one_in(40) ? 600 : 8, "abcdef ");
  const std::string padding(random.one_in(30) ? 6000 : 20, '.');
  return fmt::format(
      R"({{"_id": {}, "group": {}, "name": "{}", "tags": [{}, "t"], "padding": "{}"}})", id, id % 5,
      name, id % 3, padding);
}

Step command(std::string text) {
  return [text = std::move(text)](OpenStore& store) { store.run(text); };
}

Step insert(Random& random, uint64_t& next_id) {
  std::string documents = random_document(random, next_id++);
  for (uint64_t more = random.below(90); more > 0; --more) {
    documents += "," + random_document(random, next_id++);
  }
  return command(fmt::format(R"({{"insert": "main", "documents": [{}]}})", documents));
}

Step transaction(uint64_t id) {
  return [id](OpenStore& store) {
    static int64_t number = 0;
    const std::string session = fmt::format(
        R"("lsid": {{"id": {{"$uuid": "00000000-0000-4000-8000-000000000001"}}}},
           "txnNumber": {{"$numberLong": "{}"}}, "autocommit": false)",
        ++number);
    store.run(fmt::format(
        R"({{"insert": "ledger", "documents": [{{"_id": {}}}], "startTransaction": true, {}}})", id,
        session));
    store.run(fmt::format(
        R"({{"update": "main", "updates": [{{"q": {{}}, "u": {{"$inc": {{"paid": 1}}}}}}], {}}})",
        session));
    store.run(fmt::format(R"({{"commitTransaction": 1, {}}})", session), "admin");
  };
}

Step import(Random& random, uint64_t& next_id) {
  const bool drop = random.one_in(2);
  std::vector<bson::Document> documents;
  for (uint64_t count = 1 + random.below(60); count > 0; --count) {
    documents.push_back(bson::from_json(random_document(random, next_id++)));
  }
  return [drop, documents](OpenStore& store) {
    commands::BulkLoad load(store.engine(),
                            {.database = "test", .collection = "imported", .drop = drop});
    load.add(std::vector<bson::View>(documents.begin(), documents.end()));
    load.commit();
  };
}

}  // namespace

bson::Document OpenStore::run(const std::string& command, std::string_view database) {
  const bson::View reply = connection_.run({database, bson::from_json(command)});
  const bson::View error = reply.contains("writeErrors")
                               ? reply["writeErrors"].as_view().front().value.as_view()
                               : reply;
  if (error.contains("errmsg")) {
    fail(static_cast<Code>(error["code"].as_integer()), "{}", error["errmsg"].as_string());
  }
  return bson::Document(reply);
}

std::vector<Step> mixed_workload(uint64_t seed) {
  constexpr std::string_view kKeys[] = {R"({"name": 1})",       R"({"tags": 1, "group": -1})",
                                        R"({"name": "text"})",  R"({"name": "ngram"})",
                                        R"({"_id": "minmax"})", R"({"name": "bloom"})"};
  Random random(seed);
  uint64_t next_id = 0;
  std::vector<Step> steps;
  for (const std::string_view key : kKeys) {
    steps.push_back(insert(random, next_id));
    steps.push_back(command(
        fmt::format(R"({{"createIndexes": "main", "indexes": [{{"key": {}, "name": "index{}"}}]}})",
                    key, steps.size())));
    steps.push_back(command(fmt::format(
        R"({{"update": "main", "updates": [{{"q": {{"group": {}}}, "u": {{"$set": {{"name": "renamed {}"}}}}, "multi": true}}]}})",
        random.below(5), steps.size())));
    steps.push_back(transaction(next_id++));
    steps.push_back(import(random, next_id));
    steps.push_back(command(
        random.one_in(4)
            ? R"({"drop": "imported"})"
            : fmt::format(
                  R"({{"delete": "main", "deletes": [{{"q": {{"_id": {{"$mod": [11, {}]}}}}, "limit": 0}}]}})",
                  random.below(11))));
  }
  steps.push_back(import(random, next_id));
  return steps;
}

size_t fingerprint(const std::string& path) {
  storage::Store store(path, false);
  const storage::Transaction snapshot = store.read();
  std::string contents;
  for (const catalog::CollectionPointer& collection : catalog::Catalog(store).list(snapshot)) {
    contents += collection->name().full();
    storage::RecordCursor records(snapshot, collection->documents());
    storage::Record record;
    for (storage::RecordRange range; records.read(range, {&record, 1}) == 1;) {
      contents += record.payload();
    }
    for (const catalog::CollectionIndex& index : collection->indexes()) {
      if (!index.is_ready()) {
        continue;
      }
      contents += index.spec().document.bytes();
      storage::EntryCursor entries(snapshot, index.state().entries);
      for (bool more = entries.seek({}); more; more = entries.next()) {
        append_little_endian(contents.append(entries.key()), entries.entry().bits);
      }
    }
  }
  return std::hash<std::string>()(contents);
}

bool is_clean(const std::string& path) {
  storage::Store store(path, false);
  catalog::Catalog catalog(store);
  return !store.exists() || catalog::check_store(catalog, Interrupt()).is_clean();
}

bool has_unfinished_work(const std::string& path) {
  bool found = false;
  storage::Store(path, false)
      .read()
      .for_each_row({}, [&](std::string_view key, storage::Row /*row*/) {
        found |= catalog::is_work_row_key(key);
      });
  return found;
}

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

void write_store(const std::string& path, std::string_view bytes) {
  std::filesystem::remove(path);
  std::filesystem::remove(path + "-lock");
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace sheaf::test
