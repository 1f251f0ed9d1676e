#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ssl_ctx_st;

namespace sheaf::wire {

/// Blocking reads and writes on a connected socket, which it borrows.
class Stream {
 public:
  virtual ~Stream() = default;

  /// Waits for up to `size` bytes. Gives 0 once the connection has ended or failed.
  virtual size_t read_some(char* bytes, size_t size) = 0;

  /// Sends both parts, in one packet if they fit. Gives false if the connection has ended.
  virtual bool write(std::string_view head, std::string_view body) = 0;
};

/// Makes the streams of one server: plain ones, or TLS if it has a certificate. Thread-safe.
class StreamFactory {
 public:
  /// `certificate_file` is empty, or holds a PEM certificate chain and its key.
  explicit StreamFactory(const std::string& certificate_file);

  std::unique_ptr<Stream> open(int socket) const;

 private:
  std::shared_ptr<ssl_ctx_st> tls_;
};

}  // namespace sheaf::wire
