// `format-1.sheaf` was written once, by `format-1.js`. Every later version must read it as it is:
// never write it again, and store a further file when there is more to keep.

#include <filesystem>

#include "bson/json.h"
#include "catalog/catalog.h"
#include "durability/workload.h"
#include "index/kinds.h"
#include "support/catch.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

struct StoredFile {
  StoredFile() {
    std::filesystem::copy_file(SHEAF_SOURCE_DIRECTORY "/tests/durability/format-1.sheaf", path);
  }

  TemporaryDirectory directory;
  std::string path = directory / "store.sheaf";
};

TEST_CASE_METHOD(StoredFile, "a file of format 1 has the keys that this version would give it") {
  CHECK(is_clean(path));
  storage::Store store(path, false);
  const catalog::CollectionPointer items =
      catalog::Catalog(store).get(store.read(), {"test", "items"});
  for (const std::string_view kind : index::index_kind_names()) {
    CAPTURE(kind);
    CHECK(std::ranges::any_of(items->indexes(), [&](const catalog::CollectionIndex& index) {
      return index::kind_of(index.spec().key).name == kind;
    }));
  }
}

TEST_CASE_METHOD(StoredFile, "a file of format 1 answers queries through each of its indexes") {
  const auto [index, filter, ids] = GENERATE(table<std::string, std::string, std::string>({
      {"_id_", R"({"_id": {"$lt": 2}})", "[0,1]"},
      {"ordered", R"({"number": 9, "tags": "odd"})", "[3]"},
      {"long", R"({"long": {"$gt": ""}})", "[1,0]"},
      {"collated", R"({"number": {"$gt": 350}})", "[19]"},
      {"hashed", R"({"number": 16})", "[4]"},
      {"wildcard", R"({"nested.side": 5})", "[5]"},
      {"", R"({"$text": {"$search": "running"}})", "[6]"},
      {"ngram", R"({"title": {"$regex": "東京"}})", "[7]"},
      {"minmax", R"({"number": {"$gt": 300}})", "[18,19]"},
      {"set", R"({"number": 64})", "[8]"},
      {"bloom", R"({"title": "item 9"})", "[9]"},
      {"tokenbloom", R"({"title": {"$regex": "\\bruns\\b"}})", "[6]"},
      {"ngrambloom", R"({"title": {"$regex": "m 11"}})", "[11]"},
  }));
  CAPTURE(index);
  const bson::Document reply = OpenStore(path).run(fmt::format(
      R"({{"aggregate": "items", "cursor": {{}}, {} "pipeline": [{{"$match": {}}},
          {{"$group": {{"_id": 0, "ids": {{"$push": "$_id"}}}}}}]}})",
      index.empty() ? "" : fmt::format(R"("hint": "{}",)", index), filter));
  const bson::View batch = reply["cursor"].as_view()["firstBatch"].as_view();
  REQUIRE(!batch.empty());
  CHECK(bson::to_json(batch.front().value.as_view()["ids"]) == ids);
}

TEST_CASE_METHOD(StoredFile, "a file of format 1 keeps every type, its views and its options") {
  OpenStore store(path);
  const bson::Document types = store.run(R"({"distinct": "typeNames", "key": "name"})");
  CHECK(types["values"].as_view().count() == 21);
  CHECK(code_thrown_by([&] {
          store.run(R"({"insert": "capped", "documents": [{"n": "text"}]})");
        }) == Code::kDocumentValidationFailure);
  store.run(R"({"insert": "capped", "documents": [{"n": 3}]})");
  CHECK(store.run(R"({"count": "capped"})")["n"].as_integer() == 2);
  store.run(R"({"delete": "items", "deletes": [{"q": {}, "limit": 0}]})");
  CHECK(is_clean(path));
}

}  // namespace
}  // namespace sheaf::test
