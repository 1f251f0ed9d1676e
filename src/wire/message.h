#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "commands/connection.h"

/// The bytes of MongoDB's wire protocol. Nothing here touches a socket.
namespace sheaf::wire {

enum class Opcode : int32_t { kReply = 1, kQuery = 2004, kMessage = 2013 };

/// The flags of OP_MSG.
inline constexpr uint32_t kChecksumPresent = 1U << 0;
inline constexpr uint32_t kMoreToCome = 1U << 1;
inline constexpr uint32_t kExhaustAllowed = 1U << 16;

/// The length, the message's id, the id that it answers, and the opcode.
inline constexpr size_t kHeaderBytes = 16;

/// The length that a message's first four bytes state. Throws ProtocolError if none may have it.
size_t message_length(const char* start);

uint32_t crc32c(std::string_view bytes);

/// A client's message. It borrows the bytes that it was parsed from.
struct Message {
  int32_t id = 0;
  Opcode opcode = Opcode::kMessage;
  uint32_t flags = 0;
  std::string_view database;
  bson::View body;
  std::vector<commands::DocumentSequence> sequences;

  /// Takes one whole message and validates all of its BSON.
  ///
  /// Throws ProtocolError or InvalidBSON if it is malformed. Any other error refuses a well-formed
  /// message, which then has its `id`, `opcode` and `flags` and can be answered.
  void parse(std::string_view bytes);
};

/// What goes before the one document of a reply.
class ReplyHead {
 public:
  /// `request` says which form the client expects.
  ReplyHead(Opcode request, int32_t id, int32_t response_to, uint32_t flags, size_t document_size);

  std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, kHeaderBytes + 20> bytes_{};
  size_t size_;
};

}  // namespace sheaf::wire
