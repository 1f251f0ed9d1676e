#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "client/client.h"

namespace sheaf::shell {

/// The stores and servers that scripts have opened, which they know by number.
class Connections {
 public:
  size_t open(const std::string& location);
  client::Client& operator[](size_t number) { return *clients_.at(number); }

  /// The reply, valid until that connection's next. Throws Interrupted after Ctrl-C.
  bson::View run(size_t number, std::string_view database, bson::View command);

  /// As `run`. While a long command lasts, it gives `watch` the reply to `currentOp` now and then.
  bson::View run_watched(size_t number, std::string_view database, bson::View command,
                         FunctionRef<void(bson::View)> watch);

  /// Stops the running command. Safe from another thread.
  void interrupt();

  void close_all() { clients_.clear(); }

 private:
  void set_running(client::Client* client);

  std::vector<std::unique_ptr<client::Client>> clients_;
  std::mutex mutex_;
  client::Client* running_ = nullptr;
};

}  // namespace sheaf::shell
