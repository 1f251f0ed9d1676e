#include "commands/running.h"

#include "base/table.h"
#include "bson/json.h"

namespace sheaf::commands {
namespace {

using bson::Value;

constexpr size_t kLongestShownField = 4096;

bson::Document describe_one(const Running& running) {
  const int64_t microseconds = running.elapsed.microseconds();
  bson::Builder entry;
  entry.append("type", "op")
      .append("active", true)
      .append("opid", running.operation_id)
      .append("connectionId", running.caller->connection_id)
      .append("client", running.caller->peer.address)
      .append("user", running.user.empty() ? Value() : Value(running.user))
      .append("secs_running", microseconds / 1'000'000)
      .append("microsecs_running", microseconds)
      .append("op", operation_kind(running.request->body.front().name))
      .append("ns", namespace_of(*running.request))
      .append("command", printable_command(running.request->body));
  if (const char* phase = running.progress.phase) {
    entry.append("msg", phase)
        .open_document("progress")
        .append("done", Value::integer(static_cast<int64_t>(running.progress.done)))
        .append("total", Value::integer(static_cast<int64_t>(running.progress.total)))
        .close();
  }
  return entry.finish();
}

}  // namespace

int64_t RunningList::add(Running& running) {
  const std::lock_guard lock(mutex_);
  connections_.insert(&running);
  return ++added_;
}

void RunningList::remove(Running& running) {
  const std::lock_guard lock(mutex_);
  connections_.erase(&running);
}

size_t RunningList::size() {
  const std::lock_guard lock(mutex_);
  return connections_.size();
}

int64_t RunningList::total_added() {
  const std::lock_guard lock(mutex_);
  return added_;
}

void RunningList::begin(Running& running, const Request& request) {
  const std::lock_guard lock(running.mutex);
  running.request = &request;
  running.user = running.caller->user;
  running.operation_id = static_cast<int32_t>(++operations_ & INT32_MAX);
  running.elapsed = {};
  running.interrupt.reset();
  running.progress.phase.store(nullptr, std::memory_order_relaxed);
}

void RunningList::end(Running& running) {
  const std::lock_guard lock(running.mutex);
  running.request = nullptr;
}

void RunningList::for_each_active(std::optional<std::string_view> user,
                                  FunctionRef<void(Running&)> visit) {
  const std::lock_guard lock(mutex_);
  for (Running* running : connections_) {
    const std::lock_guard own_lock(running->mutex);
    if (running->request != nullptr && (!user || *user == running->user)) {
      visit(*running);
    }
  }
}

std::vector<bson::Document> RunningList::describe(std::optional<std::string_view> user) {
  std::vector<bson::Document> entries;
  for_each_active(user, [&](const Running& running) { entries.push_back(describe_one(running)); });
  return entries;
}

void RunningList::kill(int64_t operation_id, std::optional<std::string_view> user) {
  for_each_active(user, [&](Running& running) {
    if (running.operation_id == operation_id) {
      running.interrupt.request();
    }
  });
}

bson::Document printable_command(bson::View command) {
  bson::Builder shown;
  for (const auto& [name, value] : command) {
    if (name == "pwd" || name == "payload" || name == "speculativeAuthenticate") {
      shown.append(name, "xxx");
    } else if (value.encoded_size() > kLongestShownField) {
      shown.open_document(name).append("$truncated", bson::to_display(value)).close();
    } else if (shown.size() < 4 * kLongestShownField) {
      shown.append(name, value);
    }
  }
  return shown.finish();
}

std::string_view operation_kind(std::string_view command_name) {
  struct Kind {
    std::string_view name;
    std::string_view kind;
  };
  static constexpr Kind kKinds[] = {
      {"find", "query"},    {"getMore", "getmore"}, {"insert", "insert"},
      {"update", "update"}, {"delete", "remove"},
  };
  const Kind* known = find_by_name(kKinds, command_name);
  return known != nullptr ? known->kind : "command";
}

std::string namespace_of(const Request& request) {
  const auto& [name, value] = request.body.front();
  const Value collection = name == "getMore" ? request.body["collection"] : value;
  return fmt::format("{}.{}", request.database,
                     collection.is_string() ? collection.as_string() : "$cmd");
}

}  // namespace sheaf::commands
