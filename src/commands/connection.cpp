#include "commands/connection.h"

#include <algorithm>

#include "commands/dispatch.h"
#include "commands/read_queries.h"

namespace sheaf::commands {
namespace {

/// A larger reply buffer is kept only from one batch of a cursor to the next.
constexpr size_t kLargestKeptReply = limits::kMebibyte;

/// A client may close its half of a connection and still wait for a quick answer.
constexpr double kSecondsBeforeAbandoning = 0.1;

bool only_reads(bson::View command) {
  const std::string_view name = command.front().name;
  const auto writes = [](bson::Field stage) {
    return stage.value.is_document() &&
           (stage.value.as_view().contains("$out") || stage.value.as_view().contains("$merge"));
  };
  const bson::Value pipeline = command["pipeline"];
  return (find_query_parser(name) != nullptr || name == "getMore" || name == "explain") &&
         (!pipeline.is_array() || std::ranges::none_of(pipeline.as_view(), writes));
}

int64_t size_of(const Request& request) {
  int64_t bytes = request.body.size();
  for (const DocumentSequence& sequence : request.sequences) {
    for (const bson::View document : sequence.documents) {
      bytes += document.size();
    }
  }
  return bytes;
}

}  // namespace

struct ConnectionState {
  EngineState& engine;
  Caller caller;
  Running running = {};
  std::optional<bson::Builder> reply = std::nullopt;
};

Connection::Connection(Engine& engine, Peer peer)
    : state_(new ConnectionState{engine.state(), {.peer = std::move(peer)}}) {
  state_->running.caller = &state_->caller;
  state_->caller.connection_id = state_->engine.running.add(state_->running);
}

Connection::~Connection() {
  state_->engine.running.remove(state_->running);
}

bson::View Connection::run(const Request& request) {
  auto& [engine, caller, running, reply] = *state_;
  if (!reply || (reply->capacity() > kLargestKeptReply && request.body.front().name != "getMore")) {
    reply.emplace();
  }
  reply->clear();
  engine.running.begin(running, request);
  Operation operation{engine,           request,         caller, running.interrupt,
                      running.progress, running.elapsed, *reply};
  dispatch(operation);
  RunningList::end(running);
  engine.traffic.bytes_in.fetch_add(size_of(request), std::memory_order_relaxed);
  engine.traffic.bytes_out.fetch_add(reply->view().size(), std::memory_order_relaxed);
  return reply->view();
}

void Connection::abandon() {
  Running& running = state_->running;
  const std::lock_guard lock(running.mutex);
  if (running.request != nullptr && running.elapsed.seconds() > kSecondsBeforeAbandoning &&
      only_reads(running.request->body)) {
    running.interrupt.request();
  }
}

void Connection::interrupt() {
  state_->running.interrupt.request();
}

}  // namespace sheaf::commands
