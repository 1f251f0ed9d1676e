#include "commands/engine_state.h"
#include "support/catch.h"
#include "support/test_database.h"

namespace sheaf::test {
namespace {

std::string session_fields(char letter, int number) {
  return fmt::format(
      "'lsid': {{'id': {{'$binary': {{'base64': '{}AAAAAAAAAAAAAAAAAAAAA==', 'subType': "
      "'04'}}}}}}, "
      "'txnNumber': {{'$numberLong': '{}'}}",
      letter, number);
}

/// Adds a transaction's fields to commands, which are given without their braces.
class InTransaction {
 public:
  InTransaction(TestClient& client, char session, int number = 1)
      : client_(client), fields_(session_fields(session, number) + ", 'autocommit': false") {}

  std::string operator()(std::string_view command) {
    return fmt::format("{{{}, {}{}}}", command, fields_,
                       std::exchange(started_, true) ? "" : ", 'startTransaction': true");
  }
  int code_of(std::string_view command) { return client_.code_of((*this)(command)); }
  std::string results(std::string_view command) { return client_.results((*this)(command)); }
  int commit() { return client_.code_of((*this)("'commitTransaction': 1"), "admin"); }

 private:
  TestClient& client_;
  std::string fields_;
  bool started_ = false;
};

struct Accounts : TestDatabase {
  Accounts() {
    run("{'createIndexes': 'c', 'indexes': [{'key': {'n': 1}, 'name': 'n', 'unique': true}]}");
    run("{'insert': 'c', 'documents': [{'_id': 1, 'n': 10}, {'_id': 2, 'n': 20}]}");
  }

  static std::string set(int id, int value) {
    return fmt::format(
        "'update': 'c', 'updates': [{{'q': {{'_id': {}}}, 'u': {{'$set': {{'n': {}}}}}}}]", id,
        value);
  }
  std::string all() { return results("{'find': 'c', 'sort': {'_id': 1}}"); }
};

}  // namespace

TEST_CASE_METHOD(Accounts,
                 "a transaction sees its snapshot and its own writes, which others see at commit") {
  InTransaction transaction(*this, 'A');
  REQUIRE(transaction.code_of(set(1, 30)) == 0);
  REQUIRE(transaction.code_of("'insert': 'fresh', 'documents': [{'_id': 1}]") == 0);
  run("{" + set(2, 21) + "}");
  CHECK(transaction.results("'find': 'c', 'sort': {'n': -1}") ==
        "[{'_id':1,'n':30},{'_id':2,'n':20}]");
  CHECK(all() == "[{'_id':1,'n':10},{'_id':2,'n':21}]");
  CHECK(results("{'find': 'fresh'}") == "[]");

  CHECK(transaction.commit() == 0);
  CHECK(transaction.commit() == 0);
  CHECK(all() == "[{'_id':1,'n':30},{'_id':2,'n':21}]");
  CHECK(results("{'find': 'fresh'}") == "[{'_id':1}]");
}

TEST_CASE_METHOD(Accounts,
                 "of two transactions that change one document or take one key, the second fails") {
  InTransaction first(*this, 'A');
  InTransaction second(*this, 'B');
  REQUIRE(first.code_of(set(1, 30)) == 0);
  REQUIRE(second.code_of(GENERATE(set(1, 40), set(2, 30))) == 0);
  REQUIRE(first.commit() == 0);
  const bson::Document conflict = send(second("'commitTransaction': 1"), "admin");
  CHECK(conflict["code"].as_integer() == 112);
  CHECK(show(conflict["errorLabels"]) == "['TransientTransactionError']");
  CHECK(all() == "[{'_id':1,'n':30},{'_id':2,'n':20}]");
}

TEST_CASE_METHOD(Accounts, "a transaction may swap unique keys") {
  InTransaction transaction(*this, 'A');
  for (const auto& [id, value] : {std::pair(1, 0), std::pair(2, 10), std::pair(1, 20)}) {
    REQUIRE(transaction.code_of(set(id, value)) == 0);
  }
  CHECK(transaction.commit() == 0);
  CHECK(all() == "[{'_id':1,'n':20},{'_id':2,'n':10}]");
}

TEST_CASE_METHOD(Accounts, "a transaction that fails or is abandoned leaves nothing") {
  InTransaction transaction(*this, 'A');
  REQUIRE(transaction.code_of(set(1, 30)) == 0);
  SECTION("a write error") {
    CHECK(transaction.code_of(set(2, 30)) == 11000);
  }
  SECTION("a command that cannot be part of it") {
    CHECK(transaction.code_of("'drop': 'c'") == 263);
  }
  SECTION("its time is up") {
    advance_clock(std::chrono::seconds(61));
  }
  SECTION("it is aborted") {
    run(transaction("'abortTransaction': 1"), "admin");
  }
  CHECK(transaction.commit() == 251);
  CHECK(all() == "[{'_id':1,'n':10},{'_id':2,'n':20}]");
}

TEST_CASE_METHOD(Accounts,
                 "a write that is sent again takes effect once, even by way of another engine") {
  const std::string increment = fmt::format(
      "{{'findAndModify': 'c', 'query': {{'_id': 1}}, 'update': {{'$inc': {{'n': 1}}}}, 'new': "
      "true, {}}}",
      session_fields('A', 1));
  InTransaction transaction(*this, 'B');
  REQUIRE(transaction.code_of(set(2, 25)) == 0);
  REQUIRE(transaction.commit() == 0);
  CHECK(show(run(increment)["value"]) == "{'_id':1,'n':11}");

  commands::Engine restarted({.path = path(), .ephemeral = true});
  TestClient client(restarted);
  CHECK(show(client.run(increment)["value"]) == "{'_id':1,'n':11}");
  CHECK(client.code_of(transaction("'commitTransaction': 1"), "admin") == 0);
  CHECK(all() == "[{'_id':1,'n':11},{'_id':2,'n':25}]");
}

TEST_CASE_METHOD(Accounts, "a statement that fails changes nothing, and its neighbours stand") {
  const std::string_view clash = "{'q': {}, 'u': {'$set': {'n': 5}}, 'multi': true}";
  CHECK(code_of(fmt::format("{{'update': 'c', 'updates': [{}]}}", clash)) == 11000);
  CHECK(all() == "[{'_id':1,'n':10},{'_id':2,'n':20}]");

  const bson::Document reply =
      send(fmt::format("{{'update': 'c', 'ordered': false, 'updates': [{}, {{'q': {{'_id': 2}}, "
                       "'u': {{'n': 22}}}}]}}",
                       clash));
  CHECK(show(at(reply, "writeErrors.0.keyValue")) == "{'n':5}");
  CHECK(reply["nModified"].as_integer() == 1);
  CHECK(all() == "[{'_id':1,'n':10},{'_id':2,'n':22}]");
}

}  // namespace sheaf::test
