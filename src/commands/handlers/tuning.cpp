#include "commands/handlers/tuning.h"

#include <cmath>

#include "base/table.h"
#include "commands/reports.h"

namespace sheaf::commands {
namespace {

using bson::Value;

struct Parameter {
  std::string_view name;
  Value (*get)(const EngineState& engine);
  /// Null if it cannot be changed.
  void (*set)(EngineState& engine, Value value) = nullptr;
};

Value compatibility_version(const EngineState& /*engine*/) {
  static const bson::Document version = bson::document({{"version", "8.0"}});
  return version;
}

constexpr Parameter kParameters[] = {
    {"featureCompatibilityVersion", compatibility_version},
    {"notablescan", [](const EngineState& engine) { return Value(engine.no_table_scan.load()); },
     [](EngineState& engine, Value value) { engine.no_table_scan = value.is_truthy(); }},
    {"transactionLifetimeLimitSeconds",
     [](const EngineState& /*engine*/) {
       return count_value(limits::kTransactionLifetime.count());
     }},
};

bool is_generic(std::string_view field) {
  return field.starts_with('$') || field == "lsid" || field == "comment" ||
         field.starts_with("api");
}

void append_statistics(const QueryShape& shape, bson::Builder& entry) {
  const auto& [command, collection] = shape.command();
  const std::string name = fmt::format("{}.{}", shape.database(),
                                       collection.is_string() ? collection.as_string() : "$cmd");
  entry.append("ns", name).append("command", command).open_document("shape");
  for (auto part = std::ranges::next(shape.shape.view().begin(), 2); part != bson::View::end();
       ++part) {
    entry.append(*part);
  }
  const auto examined = static_cast<double>(std::max(shape.keys, shape.documents));
  const auto returned = static_cast<double>(std::max<uint64_t>(shape.returned, 1));
  entry.close()
      .append("count", count_value(shape.count))
      .append("errors", count_value(shape.errors))
      .append("totalMicros", Value::integer(shape.total_microseconds))
      .append("p99Micros", Value::integer(shape.p99_microseconds()))
      .append("keysExamined", count_value(shape.keys))
      .append("docsExamined", count_value(shape.documents))
      .append("nReturned", count_value(shape.returned))
      .append("examinedPerReturned", std::round(examined / returned * 10) / 10)
      .append("firstSeen", Value::date(shape.first_seen));
}

}  // namespace

void run_profile(Operation& operation) {
  const bson::Options options = operation.allow({"slowms", "sampleRate"});
  Profiler& profiler = operation.engine.profiler;
  const int64_t level = options.integer("profile").value_or(-1);
  const double rate = options.number("sampleRate").value_or(profiler.sample_rate);
  const int64_t slow = options.integer("slowms").value_or(profiler.slow_milliseconds);
  if (level < -1 || level > 2 || !(rate >= 0 && rate <= 1)) {
    fail(Code::kBadValue, "the level is 0, 1 or 2, or -1 to ask, and sampleRate is from 0 to 1");
  }
  operation.reply.append("was", static_cast<int32_t>(profiler.level(operation.request.database)))
      .append("slowms", Value::integer(profiler.slow_milliseconds.exchange(
                            std::clamp<int64_t>(slow, -1, INT32_MAX))))
      .append("sampleRate", profiler.sample_rate.exchange(rate));
  if (level >= 0) {
    profiler.set_level(operation.request.database, static_cast<Profiler::Level>(level));
  }
}

void run_query_statistics(Operation& operation) {
  const bool resets = operation.allow({"reset"}).flag("reset");
  const std::string_view database = operation.request.database;
  authorize(operation.caller, resets ? Permission::kAdminister : Permission::kInspect, database);
  QueryStatistics& statistics = operation.engine.query_statistics;
  bson::Builder& reply = operation.reply;
  reply.append("since", Value::date(statistics.since(database))).open_array("queries");
  for (const QueryShape& shape : statistics.list(database)) {
    if (reply.size() < limits::kDocumentBytes / 2) {
      append_statistics(shape, reply.push_document());
      reply.close();
    }
  }
  reply.close();
  if (resets) {
    statistics.clear(database, true);
  }
}

void run_current_operations(Operation& operation) {
  const bson::View body = operation.request.body;
  bson::Builder conditions;
  for (const auto& [name, value] : body) {
    const bool is_condition =
        name == "$or" || name == "$and" || (name != "currentOp" && !is_generic(name));
    conditions.append(name, is_condition ? value : Value());
  }
  Arena arena;
  expr::Context context{.arena = &arena};
  const expr::FilterPointer wanted = expr::parse_filter(conditions.view(), {&arena});
  const std::optional<std::string_view> user =
      body["$ownOps"].is_truthy() ? operation.caller.user : visible_user(operation.caller);
  operation.reply.open_array("inprog");
  for (const bson::Document& entry : operation.engine.running.describe(user)) {
    if (wanted->matches(entry, context)) {
      operation.reply.push(entry);
    }
  }
  operation.reply.close();
}

void run_kill_operation(Operation& operation) {
  const bson::Options options = operation.allow({"op"});
  options.required("op");
  operation.engine.running.kill(options.integer("op").value_or(0), visible_user(operation.caller));
  operation.reply.append("info", "attempting to kill op");
}

void run_get_parameter(Operation& operation) {
  const bson::View body = operation.request.body;
  for (const Parameter& parameter : kParameters) {
    if (body.front().value.is_identical_to("*") || body.contains(parameter.name)) {
      operation.reply.append(parameter.name, parameter.get(operation.engine));
    }
  }
  if (operation.reply.view().empty()) {
    fail(Code::kInvalidOptions, "no option found to get");
  }
}

void run_set_parameter(Operation& operation) {
  for (const auto& [name, value] : operation.request.body) {
    if (name == "setParameter" || is_generic(name)) {
      continue;
    }
    const Parameter* parameter = find_by_name(kParameters, name);
    if (parameter == nullptr || parameter->set == nullptr) {
      fail(Code::kInvalidOptions, "'{}' is no parameter that can be set; notablescan is", name);
    }
    operation.reply.append("was", parameter->get(operation.engine));
    parameter->set(operation.engine, value);
  }
  if (operation.reply.view().empty()) {
    fail(Code::kInvalidOptions, "no option found to set");
  }
}

}  // namespace sheaf::commands
