// Logins and roles, through a real driver against the real server.
#include <map>

#include "bson/json.h"
#include "client/client.h"
#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "wire/socket.h"

namespace sheaf::test {
namespace {

using Client = std::unique_ptr<client::Client>;

constexpr int kAllowed = 0;
constexpr int kUnauthorized = 13;
constexpr std::string_view kFind = R"({"find": "items"})";

int64_t code_of(const Client& client, std::string_view database, std::string_view json) {
  const bson::View reply = client->run(database, bson::from_json(json));
  UNSCOPED_INFO(bson::to_json(reply));
  return reply["code"].to_exact_integer().value_or(kAllowed);
}

/// A server with a user named after each role, whose role is on `shop`.
class Shop {
 public:
  Shop() {
    add_user(anonymous, "root", R"(["root"])");
    root = log_in("root");
    for (const std::string_view role : {"read", "readWrite", "dbAdmin"}) {
      add_user(root, role, fmt::format(R"([{{"role": "{}", "db": "shop"}}])", role));
    }
    for (const std::string_view database : {"shop", "other"}) {
      REQUIRE(code_of(root, database, R"({"insert": "items", "documents": [{}, {}, {}]})") ==
              kAllowed);
    }
  }

  static void add_user(const Client& creator, std::string_view name, std::string_view roles) {
    REQUIRE(code_of(creator, "admin",
                    fmt::format(R"({{"createUser": "{}", "pwd": "secret", "roles": {}}})", name,
                                roles)) == kAllowed);
  }

  Client log_in(std::string_view name, std::string_view password = "secret") const {
    return client::open({.path = server.address(fmt::format("{}:{}", name, password))});
  }

  ServerProcess server;
  Client anonymous = client::open({.path = server.address()});
  Client root;
};

TEST_CASE_METHOD(Shop, "each role may do what it says, and no more") {
  struct Case {
    std::string_view database;
    std::string_view command;
    /// Besides root.
    std::string_view allowed;
  };
  static constexpr Case kCases[] = {
      {"admin", R"({"ping": 1})", " nobody read readWrite dbAdmin "},
      {"admin", R"({"connectionStatus": 1})", " nobody read readWrite dbAdmin "},
      {"shop", kFind, " read readWrite "},
      {"shop", R"({"count": "items"})", " read readWrite "},
      {"shop", R"({"distinct": "items", "key": "a"})", " read readWrite "},
      {"shop", R"({"explain": {"find": "items"}})", " read readWrite "},
      {"shop", R"({"explain": {"delete": "items", "deletes": [{"q": {}, "limit": 1}]}})",
       " readWrite "},
      {"shop", R"({"insert": "items", "documents": [{}]})", " readWrite "},
      {"shop", R"({"update": "items", "updates": [{"q": {}, "u": {"a": 1}}]})", " readWrite "},
      {"shop", R"({"findAndModify": "items", "update": {"a": 2}})", " readWrite "},
      {"shop", R"({"delete": "items", "deletes": [{"q": {"a": 9}, "limit": 1}]})", " readWrite "},
      {"shop", R"({"listCollections": 1})", " read readWrite dbAdmin "},
      {"shop", R"({"listIndexes": "items"})", " read readWrite dbAdmin "},
      {"shop", R"({"dbStats": 1})", " read readWrite dbAdmin "},
      {"shop",
       R"({"aggregate": "items", "pipeline": [{"$collStats": {"count": {}}}], "cursor": {}})",
       " read readWrite dbAdmin "},
      {"shop", R"({"collStats": "items"})", " read readWrite dbAdmin "},
      {"shop", R"({"createIndexes": "items", "indexes": [{"key": {"a": 1}, "name": "a"}]})",
       " readWrite dbAdmin "},
      {"shop", R"({"drop": "absent"})", " readWrite dbAdmin "},
      {"shop", R"({"profile": 0})", " dbAdmin "},
      {"shop", R"({"find": "system.profile"})", " dbAdmin "},
      {"shop", R"({"aggregate": "items", "pipeline": [{"$unionWith": "items"}], "cursor": {}})",
       " read readWrite "},
      {"shop", R"({"aggregate": "items", "pipeline": [{"$out": "copy"}], "cursor": {}})",
       " readWrite "},
      {"shop",
       R"({"aggregate": "items", "pipeline": [{"$out": {"db": "other", "coll": "copy"}}], "cursor": {}})",
       ""},
      {"shop",
       R"({"aggregate": "items", "pipeline": [{"$merge": {"into": {"db": "other", "coll": "copy"}}}], "cursor": {}})",
       ""},
      {"admin",
       R"({"bulkWrite": 1, "ops": [{"insert": 0, "document": {}}], "nsInfo": [{"ns": "shop.items"}]})",
       " readWrite "},
      {"admin",
       R"({"bulkWrite": 1, "ops": [{"insert": 0, "document": {}}], "nsInfo": [{"ns": "other.items"}]})",
       ""},
      {"admin", R"({"renameCollection": "other.copy", "to": "shop.taken"})", ""},
      {"admin", R"({"renameCollection": "shop.copy", "to": "other.given"})", ""},
      {"other", kFind, ""},
      {"other", R"({"listCollections": 1})", ""},
      {"other", R"({"dropDatabase": 1})", ""},
      {"admin", R"({"serverStatus": 1})", ""},
      {"admin", R"({"currentOp": 1})", " read readWrite dbAdmin "},
      {"admin", R"({"setParameter": 1, "notablescan": false})", ""},
      {"admin", R"({"usersInfo": 1})", ""},
      {"admin", R"({"grantRolesToUser": "root", "roles": ["read"]})", ""},
      {"shop", R"({"createUser": "new", "pwd": "secret", "roles": []})", ""},
      {"shop", R"({"dropDatabase": 1})", " dbAdmin "},
  };
  std::map<std::string, Client> users;
  users["nobody"] = std::move(anonymous);
  for (const char* role : {"read", "readWrite", "dbAdmin"}) {
    users[role] = log_in(role);
  }
  for (const auto& [database, command, allowed] : kCases) {
    for (const auto& [name, user] : users) {
      CAPTURE(name, database, command);
      const bool may = allowed.contains(" " + name + " ");
      CHECK(code_of(user, database, command) == (may ? kAllowed : kUnauthorized));
    }
    CAPTURE(database, command);
    CHECK(code_of(root, database, command) == kAllowed);
  }
}

TEST_CASE_METHOD(Shop, "no role but root reaches the users, even with every right on admin") {
  add_user(root, "clerk", R"(["readWrite", "dbAdmin"])");
  const Client clerk = log_in("clerk");
  CHECK(code_of(clerk, "admin", R"({"insert": "notes", "documents": [{}]})") == kAllowed);
  REQUIRE(code_of(root, "admin",
                  R"({"create": "people", "viewOn": "system.users", "pipeline": []})") == kAllowed);
  const auto pipeline = [](std::string_view stage) {
    return fmt::format(R"({{"aggregate": "notes", "pipeline": [{}], "cursor": {{}}}})", stage);
  };
  for (
      const std::string& command : std::vector<std::string>{
          R"({"find": "system.users"})",
          R"({"find": "people"})",
          R"({"insert": "system.users", "documents": [{}]})",
          R"({"drop": "system.users"})",
          R"({"dropDatabase": 1})",
          R"({"createIndexes": "system.users", "indexes": [{"key": {"a": 1}, "name": "a"}]})",
          R"({"renameCollection": "admin.system.users", "to": "admin.mine"})",
          R"({"renameCollection": "admin.notes", "to": "admin.system.users", "dropTarget": true})",
          pipeline(R"({"$unionWith": "system.users"})"),
          pipeline(R"({"$lookup": {"from": "system.users", "pipeline": [], "as": "a"}})"),
          pipeline(
              R"({"$lookup": {"from": "people", "localField": "a", "foreignField": "a", "as": "a"}})"),
          pipeline(
              R"({"$graphLookup": {"from": "system.users", "startWith": "admin", "connectFromField": "a", "connectToField": "db", "as": "a"}})"),
          pipeline(R"({"$facet": {"a": [{"$unionWith": "system.users"}]}})"),
      }) {
    CAPTURE(command);
    CHECK(code_of(clerk, "admin", command) == kUnauthorized);
  }
  CHECK(code_of(clerk, "admin", pipeline(R"({"$merge": "system.users"})")) != kAllowed);
}

TEST_CASE_METHOD(Shop, "taking a role away ends the cursors and transactions that began under it") {
  const Client clerk = log_in("readWrite");
  const std::string in_transaction =
      R"("lsid": {"id": {"$uuid": "00000000-0000-4000-8000-000000000001"}}, "txnNumber": {"$numberLong": "1"}, "autocommit": false})";
  const int64_t cursor =
      clerk->run("shop", bson::from_json(R"({"find": "items", "batchSize": 1})"))["cursor"]
          .as_view()["id"]
          .as_integer();
  REQUIRE(code_of(clerk, "shop",
                  R"({"insert": "items", "documents": [{}], "startTransaction": true, )" +
                      in_transaction) == kAllowed);
  REQUIRE(code_of(root, "admin", R"({"updateUser": "readWrite", "roles": []})") == kAllowed);
  CHECK(code_of(clerk, "shop",
                fmt::format(R"({{"getMore": {{"$numberLong": "{}"}}, "collection": "items"}})",
                            cursor)) == kUnauthorized);
  CHECK(code_of(clerk, "admin", R"({"commitTransaction": 1, )" + in_transaction) == kUnauthorized);
}

TEST_CASE_METHOD(Shop, "a user may ask about itself, and about nobody else") {
  const Client reader = log_in("read");
  CHECK(code_of(reader, "admin", R"({"usersInfo": "read"})") == kAllowed);
  for (const char* asked :
       {R"("root")", "1", R"(["read", "root"])", R"("read", "showCredentials": true)",
        R"({"forAllDBs": true, "user": "read", "db": "admin"})"}) {
    CHECK(code_of(reader, "admin", fmt::format(R"({{"usersInfo": {}}})", asked)) == kUnauthorized);
  }
}

TEST_CASE_METHOD(Shop, "a user sees only the databases that it has a role on") {
  const bson::Document command = bson::from_json(R"({"listDatabases": 1, "nameOnly": true})");
  CHECK(bson::to_json(log_in("read")->run("admin", command)["databases"]) ==
        R"([{"name":"shop"}])");
}

TEST_CASE_METHOD(Shop, "a wrong password and an unknown user fail alike") {
  CHECK(code_thrown_by([&] { log_in("read", "wrong"); }) == Code::kAuthenticationFailed);
  CHECK(code_thrown_by([&] { log_in("stranger"); }) == Code::kAuthenticationFailed);
  Socket socket(server.port());
  for (const char* command :
       {R"({"saslContinue": 1, "conversationId": 1, "payload": "c=biws,r=a,p=", "$db": "admin"})",
        R"({"saslStart": 1, "mechanism": "SCRAM-SHA-256", "payload": "n,,", "$db": "admin"})",
        R"({"saslStart": 1, "mechanism": "PLAIN", "payload": "", "$db": "admin"})"}) {
    CHECK(!socket.run(command)["ok"].is_truthy());
  }
  // Half of a login is none.
  CHECK(socket
            .run(R"({"saslStart": 1, "mechanism": "SCRAM-SHA-256", "$db": "admin",
      "payload": {"$binary": {"base64": "biwsbj1yb290LHI9YWJj", "subType": "00"}}})")["ok"]
            .is_truthy());
  CHECK(socket.run(R"({"find": "items", "$db": "shop"})")["code"].as_integer() == kUnauthorized);
}

TEST_CASE_METHOD(Shop, "changes to a user reach its open connections at once") {
  const Client reader = log_in("read");
  const auto change = [&](std::string_view json) {
    REQUIRE(code_of(root, "admin", json) == kAllowed);
  };
  change(R"({"grantRolesToUser": "read", "roles": [{"role": "read", "db": "other"}]})");
  CHECK(code_of(reader, "other", kFind) == kAllowed);
  change(R"({"revokeRolesFromUser": "read", "roles": [{"role": "read", "db": "other"}]})");
  CHECK(code_of(reader, "other", kFind) == kUnauthorized);
  change(R"({"updateUser": "read", "pwd": "changed"})");
  CHECK(code_thrown_by([&] { log_in("read"); }) == Code::kAuthenticationFailed);
  CHECK(code_of(log_in("read", "changed"), "shop", kFind) == kAllowed);
  // A new user of the same name is someone else.
  change(R"({"dropUser": "read"})");
  add_user(root, "read", R"(["root"])");
  CHECK(code_of(reader, "shop", kFind) == kUnauthorized);
}

TEST_CASE_METHOD(Shop, "a cursor belongs to the user who opened it") {
  const Client owner = log_in("read");
  const Client other = log_in("readWrite");
  const bson::View found =
      owner->run("shop", bson::from_json(R"({"find": "items", "batchSize": 1})"));
  const std::string id =
      bson::to_json(found["cursor"].as_view()["id"], bson::JsonStyle::kCanonical);
  const std::string more =
      fmt::format(R"({{"getMore": {}, "collection": "items", "batchSize": 1}})", id);
  CHECK(code_of(other, "shop", more) != kAllowed);
  code_of(other, "shop", fmt::format(R"({{"killCursors": "items", "cursors": [{}]}})", id));
  CHECK(code_of(owner, "shop", more) == kAllowed);
}

TEST_CASE_METHOD(Shop, "a user must be well described") {
  const std::map<std::string_view, int> refusals{
      {R"({"createUser": "read", "pwd": "a", "roles": []})", 51003},
      {R"({"createUser": "a", "pwd": "a", "roles": ["wizard"]})", 31},
      {R"({"createUser": "a", "pwd": "a", "roles": [{"role": "root", "db": "shop"}]})", 31},
      {R"({"createUser": "a", "pwd": "", "roles": []})", 2},
      {R"({"createUser": "", "pwd": "a", "roles": []})", 2},
      {R"({"createUser": "a", "pwd": "a", "roles": [], "mechanisms": ["SCRAM-SHA-1"]})", 2},
      {R"({"updateUser": "absent", "pwd": "a"})", 11},
      {R"({"dropUser": "absent"})", 11},
  };
  for (const auto& [command, code] : refusals) {
    CAPTURE(command);
    CHECK(code_of(root, "admin", command) == code);
  }
  const std::string listed =
      bson::to_json(root->run("admin", bson::from_json(R"({"usersInfo": 1})")));
  CHECK(listed.contains(R"("_id":"admin.dbAdmin")"));
  CHECK(!listed.contains("credentials"));
}

TEST_CASE("a user that a shell adds to the file locks a running server") {
  const TemporaryDirectory folder;
  const ServerProcess server({"--store", folder / "store.sheaf"});
  const Client anonymous = client::open({.path = server.address()});
  CHECK(code_of(anonymous, "shop", kFind) == kAllowed);
  CHECK(run_sheaf(
            folder.path(),
            {"shop", "--eval", "db.createUser({user: 'a,=n', pwd: 'I\\u00ADX', roles: ['read']})"})
            .status == 0);
  CHECK(code_of(anonymous, "shop", kFind) == kUnauthorized);
  // The password is compared after SASLprep, which drops the soft hyphen.
  const std::string address = server.address() + "/shop";
  const std::string query = "db.items.find().toArray()";
  CHECK(run_sheaf(folder.path(), {address, "-u", "a,=n", "-p", "IX", "--eval", query}).output ==
        "[]\n");
  CHECK(run_sheaf(folder.path(), {address, "--eval", "db.auth('a,=n', 'IX');" + query}).output ==
        "[]\n");
}

}  // namespace
}  // namespace sheaf::test
