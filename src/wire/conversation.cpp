#include "wire/conversation.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "base/error.h"
#include "wire/message.h"

namespace sheaf::wire {
namespace {

/// Cuts a stream into messages, with one read for each that is small.
class Inbox {
 public:
  explicit Inbox(Stream& stream) : stream_(stream) { resize(kUsualBytes); }

  /// The next message, valid until the next call, or nothing once the connection has ended.
  std::optional<std::string_view> next() {
    discard_message();
    if (!fill(sizeof(uint32_t))) {
      return std::nullopt;
    }
    message_size_ = message_length(bytes_.get());
    if (!fill(message_size_)) {
      return std::nullopt;
    }
    return std::string_view(bytes_.get(), message_size_);
  }

 private:
  static constexpr size_t kUsualBytes = size_t{16} * 1024;
  static constexpr size_t kRetainedBytes = limits::kMebibyte;

  void discard_message() {
    filled_ -= message_size_;
    std::memmove(bytes_.get(), bytes_.get() + message_size_, filled_);
    if (capacity_ > kRetainedBytes) {
      resize(std::max(kUsualBytes, filled_));
    }
  }

  bool fill(size_t needed) {
    if (needed > capacity_) {
      resize(needed);
    }
    while (filled_ < needed) {
      const size_t received = stream_.read_some(bytes_.get() + filled_, capacity_ - filled_);
      if (received == 0) {
        return false;
      }
      filled_ += received;
    }
    return true;
  }

  /// The new bytes stay untouched, so a length that is only claimed occupies no memory.
  void resize(size_t capacity) {
    auto bytes = std::make_unique_for_overwrite<char[]>(capacity);
    std::copy_n(bytes_.get(), filled_, bytes.get());
    bytes_ = std::move(bytes);
    capacity_ = capacity;
  }

  Stream& stream_;
  std::unique_ptr<char[]> bytes_;
  size_t capacity_ = 0;
  size_t filled_ = 0;
  size_t message_size_ = 0;
};

/// Whether the client let `getMore` stream its batches, and `reply` is not the last of them.
bool continues_stream(const Message& request, bson::View reply) {
  if ((request.flags & kExhaustAllowed) == 0 || request.body.front().name != "getMore") {
    return false;
  }
  const bson::Value cursor = reply["cursor"];
  return cursor.is_document() && cursor.as_view()["id"].is_truthy();
}

class Conversation {
 public:
  Conversation(Stream& stream, commands::Connection& connection, const std::atomic<bool>& stopping)
      : stream_(stream), connection_(connection), stopping_(stopping) {}

  /// Gives false if the connection has ended.
  bool answer(std::string_view bytes) {
    try {
      request_.parse(bytes);
    } catch (const Error& error) {
      if (error.code() == Code::kProtocolError || error.code() == Code::kInvalidBSON) {
        throw;
      }
      return refuse(error);
    }
    int32_t response_to = request_.id;
    while (!stopping_) {
      const bson::View reply =
          connection_.run({request_.database, request_.body, request_.sequences});
      if (!continues_stream(request_, reply)) {
        return send(reply, response_to, 0);
      }
      if (!send(reply, response_to, kMoreToCome)) {
        break;
      }
      // Each batch of a stream answers the one before it.
      response_to = static_cast<int32_t>(replies_);
    }
    return false;
  }

 private:
  bool refuse(const Error& error) {
    return send(bson::document({{"ok", 0.0},
                                {"errmsg", error.what()},
                                {"code", std::to_underlying(error.code())},
                                {"codeName", code_name(error.code())}}),
                request_.id, 0);
  }

  bool send(bson::View reply, int32_t response_to, uint32_t flags) {
    if ((request_.flags & kMoreToCome) != 0) {
      return true;
    }
    const ReplyHead head(request_.opcode, static_cast<int32_t>(++replies_), response_to, flags,
                         reply.size());
    return stream_.write(head.bytes(), reply.bytes());
  }

  Stream& stream_;
  commands::Connection& connection_;
  const std::atomic<bool>& stopping_;
  Message request_;
  uint32_t replies_ = 0;
};

}  // namespace

void converse(Stream& stream, commands::Connection& connection, const std::atomic<bool>& stopping) {
  Inbox inbox(stream);
  Conversation conversation(stream, connection, stopping);
  while (const std::optional<std::string_view> message = inbox.next()) {
    if (!conversation.answer(*message)) {
      break;
    }
  }
}

}  // namespace sheaf::wire
