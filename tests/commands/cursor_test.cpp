#include <future>

#include "commands/engine_state.h"
#include "support/catch.h"
#include "support/test_database.h"

namespace sheaf::test {
namespace {

struct Numbers : TestDatabase {
  Numbers() {
    fill("c", 6, [](int number) { return fmt::format("{{'_id': {0}, 'n': {0}}}", number); });
    run("{'createIndexes': 'c', 'indexes': [{'key': {'n': 1}, 'name': 'n'}]}");
  }

  static std::string more(bson::View reply) {
    return fmt::format("{{'getMore': {{'$numberLong': '{}'}}, 'collection': 'c'}}",
                       at(reply, "cursor.id").as_integer());
  }
};

/// Takes minutes, unless it is stopped.
constexpr std::string_view kEndless =
    "'aggregate': 'c', 'cursor': {}, 'pipeline': [{'$set': {'a': {'$range': [0, 1000]}}}, "
    "{'$unwind': '$a'}, "
    "{'$set': {'b': {'$range': [0, 1000]}}}, {'$unwind': '$b'}, {'$set': {'c': {'$range': [0, "
    "1000]}}}, "
    "{'$unwind': '$c'}, {'$sort': {'c': -1}}, {'$limit': 1}]";

}  // namespace

TEST_CASE_METHOD(Numbers,
                 "an idle cursor goes on from its last key, and sees what has changed since") {
  const bson::Document first =
      run("{'find': 'c', 'sort': {'n': 1}, 'projection': {'n': 0}, 'batchSize': 2}");
  run("{'delete': 'c', 'deletes': [{'q': {'n': {'$in': [1, 3]}}, 'limit': 0}]}");
  run("{'insert': 'c', 'documents': [{'_id': 9, 'n': 2.5}, {'_id': 8, 'n': -1}]}");
  CHECK(results(more(first)) == "[{'_id':2},{'_id':9},{'_id':4},{'_id':5}]");
  CHECK(code_of(more(first)) == 43);
}

TEST_CASE_METHOD(Numbers,
                 "a cursor never reads the tables of what has taken the place of its own") {
  const bson::Document first = run("{'find': 'c', 'sort': {'n': 1}, 'batchSize': 2}");
  run(GENERATE("{'drop': 'c'}", "{'dropIndexes': 'c', 'index': 'n'}"));
  run("{'createIndexes': 'c', 'indexes': [{'key': {'n': 1}, 'name': 'n'}]}");
  CHECK(code_of(more(first)) == 175);
  CHECK(engine().state().cursors.size() == 0);
}

TEST_CASE("an idle cursor gives no document that has stopped matching its $text") {
  TestDatabase database;
  database.fill("c", 3000,
                [](int number) { return fmt::format("{{'_id': {}, 't': 'abc'}}", number); });
  database.run("{'createIndexes': 'c', 'indexes': [{'key': {'t': 'text'}, 'name': 't'}]}");
  const bson::Document first =
      database.run(fmt::format("{{'find': 'c', 'batchSize': 2, 'filter': {}}}",
                               GENERATE("{'$text': {'$search': 'abc'}}",
                                        "{'$or': [{'$text': {'$search': 'abc'}}, {'_id': -1}]}")));
  database.run("{'update': 'c', 'updates': [{'q': {}, 'u': {'$set': {'t': 'z'}}, 'multi': true}]}");
  for (const bson::Document& found : database.drain(first)) {
    REQUIRE(found["t"].as_string() == "abc");
  }
}

TEST_CASE_METHOD(Numbers, "a cursor ends with its session") {
  const std::string_view session = "{'id': {'$uuid': '00000000-0000-4000-8000-000000000001'}}";
  const bson::Document inside =
      run(fmt::format("{{'find': 'c', 'batchSize': 1, 'lsid': {}}}", session));
  const bson::Document outside = run("{'find': 'c', 'batchSize': 1}");
  run(fmt::format("{{'killSessions': [{}]}}", session));
  CHECK(code_of(more(inside)) == 43);
  CHECK(code_of(more(outside)) == 0);
}

TEST_CASE_METHOD(Numbers, "what MongoDB reserves, or Sheaf lacks, is refused") {
  CHECK(code_of("{'create': 'system.settings'}") == 73);
  CHECK(code_of("{'distinct': 'c', 'key': 'n', 'apiVersion': '1', 'apiStrict': true}") == 323);
  CHECK(code_of("{'aggregate': 'c', 'pipeline': [{'$changeStream': {}}], 'cursor': {}}") == 115);
  CHECK(code_of("{'renameCollection': 'test.c', 'to': 'TEST.c'}", "admin") == 13297);
}

TEST_CASE_METHOD(Numbers, "a cursor ends when it is killed or left idle") {
  const bson::Document killed = run("{'find': 'c', 'batchSize': 1}");
  const bson::Document idle = run("{'find': 'c', 'batchSize': 1}");
  const bson::Document lasting = run("{'find': 'c', 'batchSize': 1, 'noCursorTimeout': true}");
  run(fmt::format("{{'killCursors': 'c', 'cursors': [{}]}}", at(killed, "cursor.id").as_integer()));
  CHECK(code_of(more(killed)) == 43);
  advance_clock(std::chrono::minutes(11));
  engine().state().housekeeper.tidy();
  CHECK(code_of(more(idle)) == 43);
  CHECK(code_of(more(lasting)) == 0);
}

TEST_CASE_METHOD(Numbers, "maxTimeMS and killOp stop a command and keep its connection") {
  CHECK(code_of(fmt::format("{{{}, 'maxTimeMS': 20}}", kEndless)) == 50);

  auto outcome =
      std::async(std::launch::async, [&] { return code_of(fmt::format("{{{}}}", kEndless)); });
  TestClient other(engine());
  bson::Document listed;
  while (at(listed, "inprog.0").is_missing()) {
    listed = other.run("{'currentOp': 1, 'ns': 'test.c'}", "admin");
  }
  other.run(fmt::format("{{'killOp': 1, 'op': {}}}", at(listed, "inprog.0.opid").as_integer()),
            "admin");
  CHECK(outcome.get() == 11601);
  CHECK(run("{'count': 'c'}")["n"].as_integer() == 6);
}

TEST_CASE_METHOD(Numbers, "an option that is not built is refused") {
  CHECK(code_of("{'find': 'c', 'tailable': true}") == 115);
  CHECK(code_of("{'find': 'c', 'limitt': 1}") == 40415);
  CHECK(code_of("{'create': 'd', 'timeseries': {'timeField': 'at'}}") == 115);
  CHECK(code_of("{'insert': 'c', 'documents': [{}], 'writeConcern': {'w': 2}}") == 2);
  CHECK(code_of("{'mapReduce': 'c'}") == 115);
}

TEST_CASE("looking at a store that does not exist creates nothing") {
  TestDatabase database;
  for (const std::string_view command :
       {"{'find': 'c'}", "{'count': 'c'}", "{'listCollections': 1}", "{'dbStats': 1}",
        "{'drop': 'c'}", "{'dropDatabase': 1}", "{'explain': {'find': 'c'}}"}) {
    database.run(command);
  }
  CHECK_FALSE(database.engine().state().store.exists());
}

}  // namespace sheaf::test
