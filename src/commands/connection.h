#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bson/builder.h"
#include "commands/engine.h"

namespace sheaf::commands {

/// An array field of a command that travels beside it, as in the wire protocol.
struct DocumentSequence {
  std::string_view name;
  std::vector<bson::View> documents;
};

/// A command. All of its BSON has been validated, and is borrowed until `run` returns.
struct Request {
  std::string_view database;
  bson::View body;
  std::span<const DocumentSequence> sequences = {};
};

/// Who is at the other end.
struct Peer {
  /// "host:port", or empty for a caller in this process, who can open the file and so may do all.
  std::string address;
};

struct ConnectionState;

/// The way into the command layer for the shell, the server and the library.
/// It runs one command at a time, on the caller's thread; connections run in parallel.
class Connection {
 public:
  explicit Connection(Engine& engine, Peer peer = {});
  ~Connection();

  /// Runs a command and gives MongoDB's reply, which is valid until the next call.
  /// A failure is a reply with `ok: 0`, never an exception.
  bson::View run(const Request& request);

  /// Stops the running command. Safe from any thread and from a signal handler.
  void interrupt();

  /// Stops the running command if it is slow and its reply is all that it is for. Safe from any
  /// thread.
  void abandon();

 private:
  std::unique_ptr<ConnectionState> state_;
};

}  // namespace sheaf::commands
