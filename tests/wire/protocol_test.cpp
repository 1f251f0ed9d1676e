#include <map>
#include <random>

#include "bson/json.h"
#include "support/catch.h"
#include "support/process.h"
#include "wire/message.h"
#include "wire/socket.h"

namespace sheaf::test {
namespace {

constexpr std::string_view kInsertHead = R"({"insert": "c", "$db": "test"})";

std::string with_checksum(std::string_view sections) {
  std::string message = op_msg(std::string(sections) + "....", wire::kChecksumPresent);
  const size_t checked = message.size() - sizeof(uint32_t);
  store(&message[checked], wire::crc32c(std::string_view(message).substr(0, checked)));
  return message;
}

std::string with_length(std::string message, uint32_t length) {
  store(message.data(), length);
  return message;
}

std::string with_byte(std::string message, size_t position, char byte) {
  message.at(position) = byte;
  return message;
}

TEST_CASE("the checksum is CRC-32C") {
  CHECK(wire::crc32c("123456789") == 0xE306'9283);
}

TEST_CASE("OP_QUERY serves the handshake and nothing else") {
  const ServerProcess server;
  Socket socket(server.port());
  socket.send(op_query("admin.$cmd", R"({"isMaster": 1, "helloOk": true, "client": {}})"));
  const Reply hello = socket.receive().value();
  CHECK(hello.opcode == 1);
  CHECK(hello.response_to == 1);
  CHECK(hello.body["ismaster"].is_truthy());
  CHECK(hello.body["maxBsonObjectSize"].as_integer() == 16'777'216);

  socket.send(op_query("test.c", "{}"));
  CHECK(socket.receive().value().body["code"].as_integer() == 352);
  CHECK(socket.run(kPing)["ok"].is_truthy());
}

TEST_CASE("sequences, checksums and messages that want no reply") {
  const ServerProcess server;
  Socket socket(server.port());
  const std::string insert =
      sequence_section("documents", {"{}", "{}"}) + body_section(kInsertHead);
  socket.send(with_checksum(insert));
  CHECK(socket.receive().value().body["n"].as_integer() == 2);

  socket.send(op_msg(insert, wire::kMoreToCome, 7) +
              op_msg(body_section(R"({"nothing": 1, "$db": "test"})"), wire::kMoreToCome, 8) +
              op_msg(body_section(kCount), 0, 9));
  const Reply count = socket.receive().value();
  CHECK(count.response_to == 9);
  CHECK(count.body["n"].as_integer() == 4);
}

TEST_CASE("a message may arrive a byte at a time") {
  const ServerProcess server;
  Socket socket(server.port());
  for (const char byte : op_msg(body_section(kPing))) {
    socket.send({&byte, 1});
  }
  CHECK(socket.receive().value().body["ok"].is_truthy());
}

TEST_CASE("an exhaust cursor streams its batches, each in answer to the last") {
  const ServerProcess server;
  Socket socket(server.port());
  socket.run(R"({"insert": "c", "documents": [{}, {}, {}, {}, {}, {}], "$db": "test"})");
  const bson::Document found = socket.run(R"({"find": "c", "batchSize": 1, "$db": "test"})");
  const std::string more =
      fmt::format(R"({{"getMore": {}, "collection": "c", "batchSize": 2, "$db": "test"}})",
                  bson::to_json(found["cursor"].as_view()["id"], bson::JsonStyle::kCanonical));
  socket.send(op_msg(body_section(more), wire::kExhaustAllowed, 40));
  int32_t previous = 40;
  for (const size_t size : {2, 2, 1}) {
    const Reply batch = socket.receive().value();
    CHECK(batch.response_to == std::exchange(previous, batch.id));
    CHECK(batch.body["cursor"].as_view()["nextBatch"].as_view().count() == size);
    CHECK(batch.flags == (size == 2 ? wire::kMoreToCome : 0));
  }
}

TEST_CASE("a malformed message ends its own connection alone") {
  const ServerProcess server;
  Socket bystander(server.port());
  const std::string body = body_section(kPing);
  const std::string documents = sequence_section("documents", {"{}"});
  const std::map<std::string, std::string> messages{
      {"too short", with_length(op_msg(body), 15)},
      {"too long", with_length(op_msg(body), 48'000'001)},
      {"a negative length", with_length(op_msg(body), ~0U)},
      {"no flags", frame(2013, "")},
      {"no body", op_msg(documents)},
      {"two bodies", op_msg(body + body)},
      {"an unknown section", op_msg('\2' + body)},
      {"an unknown required flag", op_msg(body, 4)},
      {"an unknown opcode", frame(2002, body)},
      {"a wrong checksum", op_msg(body + "....", wire::kChecksumPresent)},
      {"a checksum and nothing else", op_msg("", wire::kChecksumPresent)},
      {"a body cut short", op_msg(body.substr(0, body.size() - 1))},
      {"an unknown BSON type", op_msg(with_byte(body, 5, '\x42'))},
      {"one sequence twice", op_msg(body_section(kInsertHead) + documents + documents)},
      {"a sequence past the end",
       op_msg(body_section(kInsertHead) + with_byte(documents, 2, '\x7F'))},
      {"HTTP", "GET / HTTP/1.1\r\n\r\n"},
  };
  for (const auto& [fault, message] : messages) {
    CAPTURE(fault);
    Socket socket(server.port());
    socket.send(message);
    CHECK(!socket.receive());
  }
  CHECK(bystander.run(R"({"ping": 1})")["code"].as_integer() == 40571);
  CHECK(bystander.run(kCount)["n"].as_integer() == 0);
}

TEST_CASE("a damaged message is refused or parses within its own bytes") {
  const std::string sound = op_msg(body_section(kInsertHead) +
                                   sequence_section("documents", {R"({"a": [1, "b"]})", "{}"}));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string bytes = with_byte(sound, random() % sound.size(), static_cast<char>(random()));
    bytes.resize(round % 2 == 0 ? bytes.size() : wire::kHeaderBytes + random() % 80);
    wire::Message message;
    if (code_thrown_by([&] { message.parse(bytes); })) {
      ++refused;
    } else {
      REQUIRE(message.body.data() + message.body.size() <= bytes.data() + bytes.size());
    }
  }
  CHECK(refused > 10'000);
}

}  // namespace
}  // namespace sheaf::test
