#include "commands/engine_state.h"
#include "support/catch.h"
#include "support/test_database.h"

namespace sheaf::test {
namespace {

using std::chrono::hours;

struct Visits : TestDatabase {
  Visits() {
    run("{'createIndexes': 'c', 'indexes': [{'key': {'at': 1}, 'name': 'at', 'expireAfterSeconds': "
        "3600}, "
        "{'key': {'code': 1}, 'name': 'code', 'unique': true}]}");
    run(
        fmt::format("{{'insert': 'c', 'documents': [{{'_id': 1, 'code': 1, 'at': {0}}}, {{'_id': "
                    "2, 'code': 2, 'at': [{1}, {0}]}}, "
                    "{{'_id': 3, 'code': 3, 'at': {1}}}, {{'_id': 4, 'code': 4, 'at': 'no date'}}, "
                    "{{'_id': 5, 'code': 5}}]}}",
                    in(hours(0)), in(hours(10))));
  }

  static std::string in(std::chrono::milliseconds ahead) {
    return fmt::format("{{'$date': {{'$numberLong': '{}'}}}}", now_milliseconds() + ahead.count());
  }
  std::string ids() { return show(run("{'distinct': 'c', 'key': '_id'}")["values"]); }
};

}  // namespace

TEST_CASE_METHOD(Visits,
                 "no read sees a document whose time is up, whether or not it has been deleted") {
  CHECK(ids() == "[1,2,3,4,5]");
  advance_clock(hours(2));
  CHECK(ids() == "[3,4,5]");
  CHECK(run("{'count': 'c'}")["n"].as_integer() == 3);
  CHECK(results(
            "{'find': 'c', 'filter': {'code': {'$lt': 4}}, 'projection': {'_id': 0, 'code': 1}}") ==
        "[{'code':3}]");
  CHECK(run("{'update': 'c', 'updates': [{'q': {'_id': 1}, 'u': {'$unset': {'at': 1}}}]}")["n"]
            .as_integer() == 0);
  CHECK(code_of("{'insert': 'c', 'documents': [{'_id': 1, 'code': 2}]}") == 0);
}

TEST_CASE_METHOD(Visits, "the sweep deletes what has expired, in several writes if need be") {
  fill("c", 5000, [](int number) {
    return fmt::format("{{'code': {}, 'at': {}}}", 10 + number, in(hours(0)));
  });
  advance_clock(hours(2));
  engine().state().housekeeper.tidy();
  CHECK(run("{'collStats': 'c'}")["count"].as_integer() == 3);
  CHECK(run("{'validate': 'c'}")["valid"].is_truthy());
}

TEST_CASE_METHOD(Visits, "what has expired stays gone when its index goes or gives more time") {
  advance_clock(hours(2));
  run(GENERATE("{'dropIndexes': 'c', 'index': 'at'}",
               "{'collMod': 'c', 'index': {'name': 'at', 'expireAfterSeconds': 999999}}"));
  advance_clock(hours(20));
  CHECK(ids() == "[3,4,5]");
}

TEST_CASE_METHOD(Visits, "expireAfterSeconds of 0 takes the date as the deadline") {
  run("{'collMod': 'c', 'index': {'keyPattern': {'at': 1}, 'expireAfterSeconds': 0}}");
  CHECK(ids() == "[3,4,5]");
  advance_clock(hours(10));
  CHECK(ids() == "[4,5]");
}

}  // namespace sheaf::test
