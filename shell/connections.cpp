#include "shell/connections.h"

#include <future>

#include "bson/builder.h"
#include "shell/ctrl_c.h"

namespace sheaf::shell {
namespace {

constexpr std::chrono::milliseconds kWatchInterval{100};

}  // namespace

size_t Connections::open(const std::string& location) {
  clients_.push_back(client::open({.path = location}));
  return clients_.size() - 1;
}

bson::View Connections::run(size_t number, std::string_view database, bson::View command) {
  CtrlC::check();
  client::Client& client = (*this)[number];
  set_running(&client);
  const auto finish = [this](client::Client* /*client*/) { set_running(nullptr); };
  const std::unique_ptr<client::Client, decltype(finish)> running(&client, finish);
  return client.run(database, command);
}

bson::View Connections::run_watched(size_t number, std::string_view database, bson::View command,
                                    FunctionRef<void(bson::View)> watch) {
  std::future<bson::View> reply =
      std::async(std::launch::async, [&] { return run(number, database, command); });
  std::unique_ptr<client::Client> observer;
  while (reply.wait_for(kWatchInterval) == std::future_status::timeout) {
    if (!observer) {
      observer = (*this)[number].open_another();
    }
    watch(observer->run("admin", bson::document({{"currentOp", 1}, {"$ownOps", true}})));
  }
  return reply.get();
}

void Connections::interrupt() {
  const std::scoped_lock lock(mutex_);
  if (running_ != nullptr) {
    running_->interrupt();
  }
}

void Connections::set_running(client::Client* client) {
  const std::scoped_lock lock(mutex_);
  running_ = client;
}

}  // namespace sheaf::shell
