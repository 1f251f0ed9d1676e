#include <filesystem>
#include <ranges>
#include <thread>

#include "sheaf/c.h"
#include "sheaf/store.h"
#include "support/catch.h"
#include "support/temporary_directory.h"

namespace sheaf {
namespace {

static_assert(std::ranges::input_range<Cursor> && std::ranges::input_range<Document>);

template <typename Action>
int failure_code_of(Action action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.code();
  }
  return 0;
}

struct Library {
  test::TemporaryDirectory directory;
  Store store{directory / "store.sheaf", {.ephemeral = true}};
  Session session{store};
  Collection items = session.collection("test", "items");

  void insert_numbers(int count) const {
    std::vector<Document> documents;
    documents.reserve(count);
    for (int number = 0; number < count; ++number) {
      documents.push_back({{"_id", number}, {"n", number % 10}});
    }
    items.insert_many(documents);
  }
};

TEST_CASE("documents are built from values, and read back") {
  const Document document{{"text", "x"},     {"long", int64_t{1}},
                          {"half", 0.5},     {"yes", true},
                          {"null", nullptr}, {"absent", Value()},
                          {"at", Date()},    {"list", Array{1, Document{{"a", 2}}}}};
  CHECK(document.to_json() ==
        R"({"text":"x","long":{"$numberLong":"1"},"half":0.5,"yes":true,"null":null,)"
        R"("at":{"$date":"1970-01-01T00:00:00Z"},"list":[1,{"a":2}]})");
  CHECK(Document::from_json(document.to_json()).bson() == document.bson());
  CHECK(Document::from_bson(document.bson())["list"]["1"]["a"].as_integer() == 2);
  CHECK(std::ranges::distance(document) == 7);
  CHECK(document["long"].as_double() == 1.0);
  CHECK(document["at"].type() == "date");
  CHECK_FALSE(document["text"]["below"].exists());
}

TEST_CASE("bad values are refused") {
  CHECK(failure_code_of([] { Value(0.5).as_integer(); }) == 14);
  CHECK(failure_code_of([] { Value().as_string(); }) == 14);
  CHECK(failure_code_of([] { Document::from_json("{"); }) == 9);
  CHECK(failure_code_of([] { Document::from_bson("abc"); }) == 22);
  CHECK(failure_code_of([] { return Document{{"a", "\xFF"}}; }) == 22);
  CHECK(failure_code_of([] { return Document{{std::string_view("a\0b", 3), 1}}; }) == 2);
}

TEST_CASE_METHOD(Library, "documents are inserted, found, changed and deleted") {
  CHECK_FALSE(items.find_one());
  CHECK_FALSE(std::filesystem::exists(directory / "store.sheaf"));

  const Document id = items.insert_one({{"n", -1}});
  CHECK(items.find_one(id).value()["n"].as_integer() == -1);
  insert_numbers(100);
  CHECK(failure_code_of([&] { items.insert_one({{"_id", 1}}); }) == 11000);

  const UpdateResult changed = items.update_many({{"n", Document{{"$in", Array{0, 1}}}}},
                                                 Document{{"$set", Document{{"n", 1}}}});
  CHECK(changed.matched == 20);
  CHECK(changed.modified == 10);
  CHECK(items
            .update_one({{"_id", "new"}}, Array{Document{{"$set", Document{{"n", 1}}}}},
                        {{"upsert", true}})
            .upserted);
  CHECK(items.delete_one({{"n", 1}}) == 1);
  CHECK(items.delete_many({{"n", 1}}) == 20);
  CHECK(items.count() == 81);
  CHECK(items.count({{"n", 1}}) == 0);
  CHECK(failure_code_of([&] { session.command("test", {{"noSuchCommand", 1}}); }) == 59);
}

TEST_CASE_METHOD(Library, "a cursor spans batches, among other commands, and outlives its store") {
  insert_numbers(500);
  Cursor cursor = Session(Store(store))
                      .collection("test", "items")
                      .find({}, {{"sort", Document{{"_id", -1}}}, {"batchSize", 7}});
  int64_t expected = 500;
  for (const Value item : cursor) {
    items.count({{"_id", item["_id"]}});
    REQUIRE(item["_id"].as_integer() == --expected);
  }
  CHECK(expected == 0);
  CHECK(std::ranges::distance(items.aggregate({Document{{"$group", Document{{"_id", "$n"}}}}})) ==
        10);
}

TEST_CASE_METHOD(Library, "indexes are made, used and dropped") {
  insert_numbers(100);
  CHECK(items.create_index({{"n", 1}, {"m", -1.0}}) == "n_1_m_-1");
  CHECK(items.explain({{"n", 3}})["executionStats"]["totalDocsExamined"].as_integer() == 10);
  CHECK(std::ranges::distance(items.list_indexes()) == 2);
  items.drop_index("n_1_m_-1");
  CHECK(items.explain({{"n", 3}})["executionStats"]["totalDocsExamined"].as_integer() == 100);
}

TEST_CASE_METHOD(Library, "a transaction is unseen until it commits, and undone if it throws") {
  insert_numbers(1);
  const Collection outside = Session(store).collection("test", "items");
  session.transaction([&] {
    items.insert_one({{"_id", "kept"}});
    CHECK(items.count() == 2);
    CHECK(outside.count() == 1);
  });
  const auto failing = [&] {
    items.delete_many({});
    throw std::logic_error("a change of mind");
  };
  CHECK_THROWS_AS(session.transaction(failing), std::logic_error);
  CHECK(outside.count() == 2);
  CHECK(items.count() == 2);
}

TEST_CASE_METHOD(Library, "transactions on several threads lose no update") {
  items.insert_one({{"_id", 0}, {"n", 0}});
  const auto add_fifty = [&] {
    const Session own(store);
    const Collection counter = own.collection("test", "items");
    for (int round = 0; round < 50; ++round) {
      own.transaction([&] {
        counter.update_one({}, Document{{"n", counter.find_one().value()["n"].as_integer() + 1}});
      });
    }
  };
  {
    const std::jthread threads[] = {std::jthread(add_fifty), std::jthread(add_fifty),
                                    std::jthread(add_fifty)};
  }
  CHECK(items.find_one().value()["n"].as_integer() == 150);
}

TEST_CASE("one file may be opened twice") {
  const test::TemporaryDirectory directory;
  const Collection first = Session(Store(directory / "a.sheaf")).collection("test", "items");
  first.insert_one({});
  Session(Store(directory / "./a.sheaf")).collection("test", "items").insert_one({});
  CHECK(first.count() == 2);
}

TEST_CASE("the C API runs commands in JSON and in BSON") {
  const test::TemporaryDirectory directory;
  sheaf_connection* first = sheaf_open((directory / "c.sheaf").c_str());
  sheaf_connection* second = sheaf_connect(first);
  REQUIRE(second != nullptr);
  CHECK(Document::from_json(
            sheaf_command(first, "test", R"({"insert":"c","documents":[{},{}]})"))["n"]
            .as_integer() == 2);
  sheaf_close(first);

  const Document count{{"count", "c"}};
  size_t size = 0;
  const void* reply =
      sheaf_command_bson(second, "test", count.bson().data(), count.bson().size(), &size);
  CHECK(Document::from_bson({static_cast<const char*>(reply), size})["n"].as_integer() == 2);

  CHECK(
      Document::from_json(sheaf_command(second, "test", R"({"nothing":1})"))["code"].as_integer() ==
      59);
  CHECK(sheaf_command(second, "test", "{") == nullptr);
  CHECK(sheaf_command_bson(second, "test", "abc", 3, nullptr) == nullptr);
  CHECK(sheaf_command(second, nullptr, "{}") == nullptr);
  CHECK(std::string(sheaf_last_error()) == "the database is NULL");
  CHECK(std::string(sheaf_version()) == SHEAF_VERSION);
  sheaf_close(second);
}

}  // namespace
}  // namespace sheaf
