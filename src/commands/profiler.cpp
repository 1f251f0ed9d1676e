#include "commands/profiler.h"

#include <algorithm>
#include <random>
#include <utility>

#include "bson/json.h"
#include "commands/operation.h"

namespace sheaf::commands {
namespace {

using bson::Value;

void append_written(std::string_view kind, const Work& work, bson::Builder& entry) {
  if (kind == "insert") {
    entry.append("ninserted", count_value(work.matched));
  } else if (kind == "remove") {
    entry.append("ndeleted", count_value(work.matched));
  } else if (kind == "update" || work.matched > 0) {
    entry.append("nMatched", count_value(work.matched))
        .append("nModified", count_value(work.modified));
  } else {
    entry.append("nreturned", count_value(work.returned));
  }
}

bson::Document describe(const Operation& operation, int64_t microseconds) {
  const Work& work = operation.work;
  const std::string_view kind = operation_kind(operation.request.body.front().name);
  bson::Builder entry;
  entry.append("op", kind)
      .append("ns", namespace_of(operation.request))
      .append("command", printable_command(operation.request.body))
      .append("keysExamined", count_value(work.keys))
      .append("docsExamined", count_value(work.documents))
      .append("hasSortStage", work.sorted ? Value(true) : Value())
      .append("usedDisk", work.spilled ? Value(true) : Value());
  append_written(kind, work, entry);
  if (work.error) {
    entry.append("ok", 0.0)
        .append("errMsg", work.error->what())
        .append("errName", code_name(work.error->code()))
        .append("errCode", std::to_underlying(work.error->code()));
  }
  entry.append("responseLength", count_value(operation.reply.size() + 1))
      .append("millis", Value::integer(microseconds / 1000))
      .append("micros", Value::integer(microseconds))
      .append("planSummary", work.plan_summary.empty() ? Value() : Value(work.plan_summary))
      .append("ts", Value::date(now_milliseconds()))
      .append("client", operation.caller.peer.address)
      .append("user", operation.caller.user);
  return entry.finish();
}

bool is_drawn(double rate) {
  thread_local std::minstd_rand random(std::random_device{}());
  return std::bernoulli_distribution(rate)(random);
}

}  // namespace

Profiler::Level Profiler::level(std::string_view database) {
  const std::lock_guard lock(mutex_);
  const auto found = profiles_.find(database);
  return found != profiles_.end() ? found->second.level : Level::kOff;
}

void Profiler::set_level(std::string_view database, Level level) {
  const std::lock_guard lock(mutex_);
  profiles_[std::string(database)].level = level;
  is_on_anywhere_ = std::ranges::any_of(
      profiles_, [](auto& profile) { return profile.second.level != Level::kOff; });
}

void Profiler::record_wanted(const Operation& operation, int64_t microseconds) {
  const Level wanted = level(operation.request.database);
  const bool slow = is_slow(microseconds) && is_drawn(sample_rate);
  const bool logs = slow && operation.engine.options.log;
  const Value target = operation.request.body.front().value;
  const bool profiles = (wanted == Level::kAll || (wanted == Level::kSlow && slow)) &&
                        !target.is_identical_to(kCollection);
  if (!logs && !profiles) {
    return;
  }
  bson::Document entry = describe(operation, microseconds);
  if (logs) {
    operation.engine.options.log("slow query: " + bson::to_json(entry));
  }
  if (profiles) {
    const std::lock_guard lock(mutex_);
    Profile& profile = profiles_.find(operation.request.database)->second;
    profile.bytes += profile.entries.emplace_back(std::move(entry)).view().size();
    for (; profile.bytes > limits::kProfileBytes; profile.entries.pop_front()) {
      profile.bytes -= profile.entries.front().view().size();
    }
  }
}

std::vector<bson::Document> Profiler::entries(std::string_view database) {
  const std::lock_guard lock(mutex_);
  const auto found = profiles_.find(database);
  if (found == profiles_.end()) {
    return {};
  }
  return {found->second.entries.begin(), found->second.entries.end()};
}

void Profiler::clear(std::string_view database) {
  const std::lock_guard lock(mutex_);
  if (const auto found = profiles_.find(database); found != profiles_.end()) {
    found->second = {found->second.level};
  }
}

}  // namespace sheaf::commands
