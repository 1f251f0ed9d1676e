#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "bson/view.h"

namespace sheaf::test {

inline constexpr std::string_view kPing = R"({"ping": 1, "$db": "admin"})";
inline constexpr std::string_view kCount = R"({"count": "c", "$db": "test"})";

/// The bytes of messages, written here without the server's own code.
std::string frame(int32_t opcode, std::string_view payload, int32_t id = 1);
std::string body_section(std::string_view json);
std::string sequence_section(std::string_view name, std::initializer_list<std::string_view> json);
std::string op_msg(std::string_view sections, uint32_t flags = 0, int32_t id = 1);
std::string op_query(std::string_view collection, std::string_view json);

struct Reply {
  int32_t id;
  int32_t response_to;
  int32_t opcode;
  uint32_t flags;
  bson::Document body;
};

/// A bare connection to a server on this machine.
class Socket {
 public:
  explicit Socket(int port);

  void send(std::string_view bytes);
  /// The next reply, or nothing if the server has closed the connection.
  std::optional<Reply> receive();
  /// Sends a command, which includes its `$db`, and gives the reply's body.
  bson::Document run(std::string_view json);

 private:
  bool read_exactly(char* bytes, size_t size);

  Descriptor socket_;
};

}  // namespace sheaf::test
