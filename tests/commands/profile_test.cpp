#include "commands/engine_state.h"
#include "support/catch.h"
#include "support/test_database.h"

namespace sheaf::test {

TEST_CASE("queries are counted by shape, and no literal shows") {
  TestDatabase database;
  database.fill("c", 300, [](int number) { return fmt::format("{{'n': {}}}", number % 3); });
  database.results(
      "{'find': 'c', 'filter': {'n': {'$in': [0, 1]}, 's': {'$ne': '$secret'}}, 'sort': {'n': "
      "-1}}");
  database.results(
      "{'find': 'c', 'filter': {'n': {'$in': [2]}, 's': {'$ne': 'other'}}, 'sort': {'n': -1}}");
  const bson::Document found = database.run("{'queryStats': 1, 'reset': true}");
  REQUIRE(found["queries"].as_view().count() == 1);
  const bson::View entry = at(found, "queries.0").as_view();
  CHECK(show(entry["shape"]) ==
        "{'filter':{'n':{'$in':'?array'},'s':{'$ne':'?string'}},'sort':{'n':-1}}");
  CHECK(entry["count"].as_integer() == 2);
  CHECK(entry["nReturned"].as_integer() == 300);
  CHECK(entry["examinedPerReturned"].to_double() == 2);
  CHECK(entry["p99Micros"].as_integer() <= entry["totalMicros"].as_integer());

  database.send(
      "{'aggregate': 'c', 'cursor': {}, 'pipeline': [{'$match': {'n': 1}}, "
      "{'$project': {'n': 1, 'q': {'$divide': ['$n', 0]}, 's': 'secret'}}]}");
  const bson::Document failed = database.run("{'queryStats': 1}");
  CHECK(at(failed, "queries.0.errors").as_integer() == 1);
  CHECK(show(at(failed, "queries.0.shape.pipeline")) ==
        "[{'$match':{'n':'?number'}},{'$project':{'n':1,'q':{'$divide':['$n','?number']},'s':'?"
        "string'}}]");
}

TEST_CASE("the profile records what its level asks for, and writes nothing to the file") {
  TestDatabase database;
  database.fill("c", 10, [](int number) { return fmt::format("{{'n': {}}}", number); });
  storage::Store& store = database.engine().state().store;
  const uint64_t commits = store.read().sequence();
  const std::string_view recorded =
      "{'find': 'system.profile', 'filter': {'op': 'query'}, "
      "'projection': {'ns': 1, 'docsExamined': 1, 'nreturned': 1, 'planSummary': 1}}";

  database.run("{'profile': 1, 'slowms': 100000}");
  database.run("{'find': 'c'}");
  CHECK(database.results(recorded) == "[]");
  CHECK(database.run("{'profile': 2}")["was"].as_integer() == 1);
  database.run("{'find': 'c', 'filter': {'n': 4}}");
  database.run("{'find': 'c'}", "other");
  CHECK(database.results(recorded) ==
        "[{'ns':'test.c','docsExamined':10,'nreturned':1,'planSummary':'COLLSCAN'}]");
  CHECK(store.read().sequence() == commits);

  database.run("{'profile': 0}");
  database.run("{'drop': 'system.profile'}");
  CHECK(database.results(recorded) == "[]");
}

TEST_CASE("a slow command is logged on one line") {
  const TemporaryDirectory directory;
  std::vector<std::string> lines;
  commands::Engine engine(
      {.path = directory / "store.sheaf", .log = [&](auto line) { lines.emplace_back(line); }});
  TestClient client(engine);
  client.run("{'profile': 0, 'slowms': 0}");
  client.run("{'find': 'c', 'filter': {'s': 'two\\nlines'}}");
  CHECK(lines.back().starts_with(R"(slow query: {"op":"query","ns":"test.c")"));
  CHECK(!lines.back().contains('\n'));
}

}  // namespace sheaf::test
