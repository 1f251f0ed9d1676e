#include "client/client.h"

#include <utility>

#include "base/error.h"
#include "client/remote_client.h"
#include "commands/connection.h"

namespace sheaf::client {
namespace {

class LocalClient final : public Client {
 public:
  explicit LocalClient(std::shared_ptr<commands::Engine> engine)
      : engine_(std::move(engine)), connection_(*engine_) {}

  bson::View run(std::string_view database, bson::View command) override {
    return connection_.run({.database = database, .body = command});
  }
  void interrupt() override { connection_.interrupt(); }
  std::unique_ptr<Client> open_another() const override {
    return std::make_unique<LocalClient>(engine_);
  }
  commands::Engine* engine() override { return engine_.get(); }

 private:
  std::shared_ptr<commands::Engine> engine_;
  commands::Connection connection_;
};

[[noreturn]] void throw_reported(bson::View failure) {
  const int64_t code =
      failure["code"].to_exact_integer().value_or(std::to_underlying(Code::kOperationFailed));
  const bson::Value message = failure["errmsg"];
  fail(static_cast<Code>(code), "{}",
       message.is_string() ? message.as_string() : "the command failed");
}

}  // namespace

bool is_server_address(std::string_view location) {
  return location.starts_with("mongodb://") || location.starts_with("mongodb+srv://");
}

std::unique_ptr<Client> open(const commands::EngineOptions& options) {
  if (is_server_address(options.path)) {
    return connect(options.path);
  }
  return std::make_unique<LocalClient>(std::make_shared<commands::Engine>(options));
}

bson::View check_reply(bson::View reply) {
  if (!reply["ok"].is_truthy()) {
    throw_reported(reply);
  }
  if (const bson::Value errors = reply["writeErrors"]; errors.is_array()) {
    if (const bson::Value first = errors.as_view().front().value; first.is_document()) {
      throw_reported(first.as_view());
    }
  }
  if (const bson::Value error = reply["writeConcernError"]; error.is_document()) {
    throw_reported(error.as_view());
  }
  return reply;
}

}  // namespace sheaf::client
