#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "bson/json.h"
#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "wire/socket.h"

namespace sheaf::test {
namespace {

constexpr std::string_view kInsert = R"({"insert": "c", "documents": [{}], "$db": "test"})";

TEST_CASE("an ephemeral store goes with its server") {
  const TemporaryDirectory folder;
  ServerProcess server({"--ephemeral"}, {"TMPDIR=" + folder.path()});
  CHECK(Socket(server.port()).run(kInsert)["n"].as_integer() == 1);
  CHECK(!std::filesystem::is_empty(folder.path()));
  server.signal(GENERATE(SIGTERM, SIGINT));
  CHECK(server.wait().status == 0);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("the store of an ephemeral server that was killed goes when the next one starts") {
  const TemporaryDirectory folder;
  const auto folders = [&] {
    return std::distance(std::filesystem::directory_iterator(folder.path()), {});
  };
  ServerProcess killed({"--ephemeral"}, {"TMPDIR=" + folder.path()});
  Socket(killed.port()).run(kInsert);
  const ServerProcess living({"--ephemeral"}, {"TMPDIR=" + folder.path()});
  Socket(living.port()).run(kInsert);
  CHECK(folders() == 2);
  killed.signal(SIGKILL);
  killed.wait();
  const ServerProcess next({"--ephemeral"}, {"TMPDIR=" + folder.path()});
  CHECK(folders() == 2);
  CHECK(Socket(living.port()).run(kCount)["n"].as_integer() == 1);
}

TEST_CASE("a store in a folder that is not there is refused at the start") {
  const TemporaryDirectory folder;
  const Outcome outcome = run_sheaf(folder.path(), {"serve", "absent/store.sheaf", "--port", "0"});
  CHECK(outcome.status == 1);
  CHECK(outcome.errors.contains("there is no folder"));
}

void start_endless_query(Socket& socket) {
  const std::string_view fan_out = R"({"$set": {"n": {"$range": [0, 9999]}}}, {"$unwind": "$n"})";
  socket.send(op_msg(body_section(fmt::format(
      R"({{"aggregate": "c", "pipeline": [{0}, {0}, {0}, {{"$count": "n"}}], "cursor": {{}}, "$db": "test"}})",
      fan_out))));
}

TEST_CASE("a query stops once its client has gone") {
  const ServerProcess server;
  Socket watcher(server.port());
  watcher.run(kInsert);
  const auto wait_until_running = [&](size_t count) {
    constexpr std::string_view kAsk = R"({"currentOp": 1, "ns": "test.c", "$db": "admin"})";
    for (int tries = 0; tries < 3000 && watcher.run(kAsk)["inprog"].as_view().count() != count;
         ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    CHECK(watcher.run(kAsk)["inprog"].as_view().count() == count);
  };
  {
    Socket leaving(server.port());
    start_endless_query(leaving);
    wait_until_running(1);
  }
  wait_until_running(0);
}

TEST_CASE("SIGTERM ends idle and busy connections, and keeps what was acknowledged", "[load]") {
  const TemporaryDirectory folder;
  ServerProcess server({"--store", folder / "store.sheaf"});
  Socket idle(server.port());
  Socket busy(server.port());
  idle.run(kInsert);
  start_endless_query(busy);
  idle.run(kPing);
  server.signal(SIGTERM);
  CHECK(server.wait().status == 0);
  CHECK(!idle.receive());
  CHECK(run_sheaf(folder.path(), {"--eval", "db.c.count()"}).output == "1\n");
  using std::filesystem::perms;
  CHECK(std::filesystem::status(folder / "store.sheaf").permissions() ==
        (perms::owner_read | perms::owner_write));
}

TEST_CASE("a shell and a server on one file see each other's data and indexes") {
  const TemporaryDirectory folder;
  const ServerProcess server({"--store", folder / "store.sheaf"});
  Socket socket(server.port());
  CHECK(socket.run(kCount)["n"].as_integer() == 0);
  run_sheaf(folder.path(), {"--eval", "db.c.insertOne({}); db.c.createIndex({a: 1}, {unique: 1})"});
  CHECK(socket.run(kCount)["n"].as_integer() == 1);
  CHECK(socket.run(kInsert)["writeErrors"].is_array());
  socket.run(R"({"insert": "c", "documents": [{"a": 5}], "$db": "test"})");
  CHECK(run_sheaf(folder.path(), {"--eval", "db.c.count({a: 5})"}).output == "1\n");
}

TEST_CASE("a thousand open connections are served") {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  const ServerProcess server;
  std::vector<Socket> sockets;
  sockets.reserve(1000);
  while (sockets.size() < 1000) {
    sockets.emplace_back(server.port()).send(op_msg(body_section(kInsert)));
  }
  for (Socket& socket : sockets) {
    REQUIRE(socket.receive());
  }
  for (Socket& socket : sockets) {
    REQUIRE(socket.run(kCount)["n"].as_integer() == 1000);
  }
}

TEST_CASE("what cannot be served is refused with a reason") {
  const TemporaryDirectory folder;
  const ServerProcess rival;
  const auto refusal = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "serve");
    const Outcome outcome = run_sheaf(folder.path(), std::move(arguments));
    CHECK(outcome.status == 1);
    return outcome.errors;
  };
  CHECK(refusal({"--port", "0", "--bind", "0.0.0.0"}).contains("no user"));
  CHECK(refusal({"--port", std::to_string(rival.port())}).contains("in use"));
  CHECK(refusal({"--port", "65536"}).contains("--port"));
  CHECK(refusal({"--port", "0", "--tlsCertificateKeyFile", "absent.pem"}).contains("PEM"));
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("with a certificate, the server speaks only TLS") {
  const TemporaryDirectory folder;
  const std::string pem = folder / "server.pem";
  REQUIRE(run({.words = {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                         "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=sheaf", "-addext",
                         "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem}})
              .status == 0);
  const ServerProcess server({"--ephemeral", "--tlsCertificateKeyFile", pem});
  const Outcome secured = run_sheaf(
      folder.path(), {server.address() + "/?tls=true&tlsCAFile=" + pem, "--eval",
                      "db.c.insertOne({text: 'x'.repeat(1e6)}); db.c.findOne().text.length"});
  CHECK(secured.output + secured.errors == "1000000\n");

  Socket plain(server.port());
  plain.send(op_msg(body_section(kPing)));
  CHECK(!plain.receive());
}

TEST_CASE("--replSet gives the identity of a primary") {
  const ServerProcess server({"--ephemeral", "--replSet", "rs0"});
  const bson::Document hello = Socket(server.port()).run(R"({"hello": 1, "$db": "admin"})");
  CHECK(hello["setName"].as_string() == "rs0");
  CHECK(bson::to_json(hello["hosts"]) == fmt::format(R"(["127.0.0.1:{}"])", server.port()));
}

}  // namespace
}  // namespace sheaf::test
