#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "bson/view.h"
#include "commands/engine.h"

namespace sheaf::client {

/// Somewhere to send commands: a store in this process, or a server. One thread at a time.
class Client {
 public:
  virtual ~Client() = default;

  /// Gives the reply, `ok: 0` included, valid until the next call. Throws only if none comes.
  /// `lsid`, `txnNumber` and their relatives in `command` mean what they do on the wire.
  virtual bson::View run(std::string_view database, bson::View command) = 0;

  /// Stops the running command. Safe from another thread.
  virtual void interrupt() = 0;

  /// A second way to the same store or server, as the same user. Safe from another thread.
  virtual std::unique_ptr<Client> open_another() const = 0;

  /// The store, if it is in this process.
  virtual commands::Engine* engine() { return nullptr; }

  /// The database that a server's address names, or empty.
  virtual std::string default_database() const { return {}; }
};

/// Whether `location` is a `mongodb://` address and not a file.
bool is_server_address(std::string_view location);

/// Opens the store file or connects to the server that `options.path` names.
std::unique_ptr<Client> open(const commands::EngineOptions& options);

/// Returns `reply`, or throws the Error that it reports, a first write error included.
bson::View check_reply(bson::View reply);

}  // namespace sheaf::client
