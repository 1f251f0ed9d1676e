#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "commands/engine.h"

namespace sheaf::wire {

struct ServerOptions {
  /// A name or a numeric address. Any but loopback is refused until the store has a user.
  std::string host = "127.0.0.1";
  /// 0 picks a free port.
  uint16_t port = 0;
  /// Not empty to require TLS: a PEM file with the certificate chain and its key.
  std::string certificate_file;
};

/// Serves an engine over TCP.
///
/// Each connection has a thread that blocks on its socket and runs its commands, so a request
/// costs one read, one write and no hand-over between threads. With TLS, the process must ignore
/// SIGPIPE.
class Server {
 public:
  /// Starts listening, or throws. Clients wait until `run`.
  Server(commands::Engine& engine, const ServerOptions& options);
  ~Server();

  /// "host:port", with the port that was picked.
  const std::string& address() const;

  /// Serves until `stop`, then interrupts running commands and ends every connection.
  void run();

  /// Safe from any thread and from a signal handler.
  void stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace sheaf::wire
