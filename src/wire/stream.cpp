#include "wire/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <thread>

#include "base/clock.h"
#include "base/error.h"
#include "base/worker_pool.h"

namespace sheaf::wire {
namespace {

class PlainStream final : public Stream {
 public:
  explicit PlainStream(int socket) : socket_(socket) {}

  size_t read_some(char* bytes, size_t size) override {
    const Stopwatch waited;
    ssize_t received = is_prompt_ ? receive_awake(bytes, size, waited) : -1;
    if (received < 0) {
      received = TEMP_FAILURE_RETRY(recv(socket_, bytes, size, 0));
    }
    is_prompt_ = waited.microseconds() < 2 * kAwakeMicroseconds;
    return received < 0 ? 0 : static_cast<size_t>(received);
  }

  bool write(std::string_view head, std::string_view body) override {
    while (!head.empty() || !body.empty()) {
      std::array parts{iovec{const_cast<char*>(head.data()), head.size()},
                       iovec{const_cast<char*>(body.data()), body.size()}};
      const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
      const ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket_, &message, MSG_NOSIGNAL));
      if (sent < 0) {
        return false;
      }
      const size_t of_head = std::min(static_cast<size_t>(sent), head.size());
      head.remove_prefix(of_head);
      body.remove_prefix(static_cast<size_t>(sent) - of_head);
    }
    return true;
  }

 private:
  /// Falling asleep and being woken costs more than a small query. So after a client has come back
  /// at once, its thread polls for a moment, unless as many as half the cores do so already.
  ssize_t receive_awake(char* bytes, size_t size, const Stopwatch& waited) const {
    static std::atomic<size_t> awake = 0;
    ssize_t received = -1;
    if (++awake <= available_threads() / 2) {
      while ((received = recv(socket_, bytes, size, MSG_DONTWAIT)) < 0 && errno == EAGAIN &&
             waited.microseconds() < kAwakeMicroseconds) {
        std::this_thread::yield();
      }
    }
    --awake;
    return received;
  }

  static constexpr int64_t kAwakeMicroseconds = 100;

  int socket_;
  bool is_prompt_ = false;
};

/// The handshake happens inside the first read, and so on the connection's own thread.
class TlsStream final : public Stream {
 public:
  TlsStream(SSL_CTX& context, int socket) : session_(SSL_new(&context), SSL_free) {
    if (!session_ || SSL_set_fd(session_.get(), socket) != 1) {
      throw std::bad_alloc();
    }
    SSL_set_accept_state(session_.get());
  }

  size_t read_some(char* bytes, size_t size) override {
    size_t received = 0;
    return SSL_read_ex(session_.get(), bytes, size, &received) == 1 ? received : 0;
  }

  bool write(std::string_view head, std::string_view body) override {
    // Each write is at least one record, so the head shares its record with the body's start.
    const std::string_view start = body.substr(0, SSL3_RT_MAX_PLAIN_LENGTH - head.size());
    first_record_.assign(head).append(start);
    return write_all(first_record_) && write_all(body.substr(start.size()));
  }

 private:
  bool write_all(std::string_view bytes) {
    size_t sent = 0;
    return bytes.empty() || SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &sent) == 1;
  }

  std::unique_ptr<SSL, void (*)(SSL*)> session_;
  std::string first_record_;
};

}  // namespace

StreamFactory::StreamFactory(const std::string& certificate_file) {
  if (certificate_file.empty()) {
    return;
  }
  tls_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const char* path = certificate_file.c_str();
  if (!tls_ || SSL_CTX_set_min_proto_version(tls_.get(), TLS1_2_VERSION) != 1 ||
      SSL_CTX_use_certificate_chain_file(tls_.get(), path) != 1 ||
      SSL_CTX_use_PrivateKey_file(tls_.get(), path, SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls_.get()) != 1) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    fail(Code::kBadValue, "{} must be a PEM file with a certificate and its private key: {}", path,
         reason != nullptr ? reason : "it cannot be read");
  }
  SSL_CTX_set_read_ahead(tls_.get(), 1);
}

std::unique_ptr<Stream> StreamFactory::open(int socket) const {
  if (tls_) {
    return std::make_unique<TlsStream>(*tls_, socket);
  }
  return std::make_unique<PlainStream>(socket);
}

}  // namespace sheaf::wire
