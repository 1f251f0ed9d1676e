#include "wire/socket.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/error.h"
#include "bson/json.h"
#include "bson/validate.h"

namespace sheaf::test {
namespace {

constexpr int32_t kOpReply = 1;
constexpr int32_t kOpQuery = 2004;
constexpr int32_t kOpMsg = 2013;
constexpr size_t kHeaderBytes = 16;

std::string int32(size_t number) {
  std::string bytes;
  append_little_endian(bytes, static_cast<uint32_t>(number));
  return bytes;
}

std::string bytes_of(std::string_view json) {
  return std::string(bson::from_json(json).view().bytes());
}

}  // namespace

std::string frame(int32_t opcode, std::string_view payload, int32_t id) {
  return (int32(kHeaderBytes + payload.size()) + int32(id) + int32(0) + int32(opcode))
      .append(payload);
}

std::string body_section(std::string_view json) {
  return '\0' + bytes_of(json);
}

std::string sequence_section(std::string_view name, std::initializer_list<std::string_view> json) {
  std::string contents = std::string(name) + '\0';
  for (const std::string_view document : json) {
    contents += bytes_of(document);
  }
  return '\1' + int32(sizeof(int32_t) + contents.size()) + contents;
}

std::string op_msg(std::string_view sections, uint32_t flags, int32_t id) {
  return frame(kOpMsg, int32(flags).append(sections), id);
}

std::string op_query(std::string_view collection, std::string_view json) {
  return frame(kOpQuery, int32(0).append(collection) + '\0' + int32(0) + int32(1) + bytes_of(json));
}

Socket::Socket(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const timeval patience{.tv_sec = 60};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    fail_with_errno("connect to", "the server");
  }
}

void Socket::send(std::string_view bytes) {
  // The server may close the connection before it has read a bad message to its end.
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool Socket::read_exactly(char* bytes, size_t size) {
  const ssize_t received = recv(socket_.get(), bytes, size, MSG_WAITALL);
  if (received < 0 && errno == EAGAIN) {
    fail_with_errno("hear from", "the server");
  }
  return received == static_cast<ssize_t>(size);
}

std::optional<Reply> Socket::receive() {
  std::string bytes(kHeaderBytes, '\0');
  if (!read_exactly(bytes.data(), kHeaderBytes)) {
    return std::nullopt;
  }
  bytes.resize(load<uint32_t>(bytes.data()));
  if (!read_exactly(&bytes[kHeaderBytes], bytes.size() - kHeaderBytes)) {
    return std::nullopt;
  }
  const auto opcode = load<int32_t>(&bytes[12]);
  const size_t body = kHeaderBytes + (opcode == kOpReply ? 20 : 5);
  return Reply{load<int32_t>(&bytes[4]), load<int32_t>(&bytes[8]), opcode,
               load<uint32_t>(&bytes[16]),
               bson::Document(bson::validate(std::string_view(bytes).substr(body)))};
}

bson::Document Socket::run(std::string_view json) {
  send(op_msg(body_section(json)));
  return receive().value().body;
}

}  // namespace sheaf::test
