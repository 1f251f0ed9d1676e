#include "commands/handlers/advice.h"

#include <algorithm>
#include <cmath>

#include "bson/json.h"
#include "commands/read_queries.h"
#include "query/advisor/advisor.h"
#include "query/advisor/review.h"

namespace sheaf::commands {
namespace {

using bson::Value;

/// Every index that is imagined is costed for every query, so only the dearest shapes count.
constexpr size_t kMostShapes = 50;

/// The `find` that selects the same documents as a write's statement.
bson::Document as_find(const catalog::Name& name, bson::View statement) {
  const bool selects_all =
      statement["multi"].is_truthy() || statement["limit"].to_exact_integer() == 0;
  return bson::document({{"find", name.collection()},
                         {"filter", statement[statement.contains("q") ? "q" : "query"]},
                         {"sort", statement["sort"]},
                         {"collation", statement["collation"]},
                         {"limit", selects_all ? 0 : 1}});
}

query::Query parse_command(const Operation& operation, bson::View command, Statement& statement) {
  const QueryParser parse = find_query_parser(command.front().name);
  if (parse == nullptr || !command.front().value.is_identical_to(operation.name().collection())) {
    fail(Code::kBadValue,
         "the query is a find, aggregate, count or distinct on the same collection");
  }
  Operation parsed = operation;
  parsed.request = {operation.request.database, command};
  return parse(parsed, statement);
}

std::vector<query::Frequent> recorded_queries(const Operation& operation, Statement& statement) {
  const catalog::Name name = operation.name();
  std::vector<query::Frequent> workload;
  for (const QueryShape& shape : operation.engine.query_statistics.list(name.database())) {
    const auto& [command, collection] = shape.command();
    if (!collection.is_identical_to(name.collection()) || shape.example.view().empty() ||
        workload.size() == kMostShapes) {
      continue;
    }
    try {
      const bson::Document read =
          find_query_parser(command) != nullptr ? shape.example : as_find(name, shape.example);
      workload.push_back(
          {parse_command(operation, read, statement), static_cast<double>(shape.count)});
    } catch (const Error&) {
      // It reaches something that is gone by now, or that this user may not read.
      operation.interrupt.check();
    }
  }
  return workload;
}

double to_tenths(double number) {
  return std::round(number * 10) / 10;
}

void append_suggestion(const query::Suggestion& suggestion, bson::Builder& entry) {
  const bool has_options = !suggestion.collation.view().empty();
  const bson::Document options = bson::document({{"collation", suggestion.collation}});
  const auto for_each_run = [&](double total) {
    return Value::integer(std::llround(total / suggestion.runs));
  };
  entry.append("key", suggestion.key)
      .append("ns", suggestion.collection.full())
      .append("insteadOf",
              suggestion.instead_of.view().empty() ? Value() : Value(suggestion.instead_of))
      .append("options", has_options ? Value(options) : Value())
      .append("queries", Value::integer(std::llround(suggestion.runs)))
      .append("costBefore", to_tenths(suggestion.cost_before / suggestion.runs))
      .append("costAfter", to_tenths(suggestion.cost_after / suggestion.runs))
      .append("speedup", to_tenths(suggestion.cost_before / suggestion.cost_after))
      .append("docsExaminedBefore", for_each_run(suggestion.documents_before))
      .append("docsExaminedAfter", for_each_run(suggestion.documents_after))
      .append("sizeBytes", Value::integer(std::llround(suggestion.bytes)))
      .append("keysPerWrite", to_tenths(suggestion.keys_per_document))
      .append("createIndex", fmt::format("db.getCollection({}).createIndex({}{})",
                                         bson::to_json(suggestion.collection.collection()),
                                         bson::to_json(suggestion.key),
                                         has_options ? ", " + bson::to_json(options) : ""));
}

}  // namespace

void run_suggest_indexes(Operation& operation) {
  const std::optional<bson::View> command = operation.allow({"query"}).document("query");
  bson::Builder& reply = operation.reply;
  operation.read([&](const storage::Transaction& transaction) {
    Statement statement(operation, transaction);
    query::Execution& execution = statement.execution;
    execution.is_dry_run = true;
    execution.refuses_table_scans = false;
    const catalog::CollectionPointer stored =
        query::Query(execution, operation.name(), statement.arena).collection;
    std::vector<query::Frequent> workload;
    if (command) {
      workload.push_back({parse_command(operation, *command, statement)});
      // A query that cannot run, such as $text without its index, says why.
      query::choose_plan(workload.front().query);
    } else {
      workload = recorded_queries(operation, statement);
    }
    query::Advice advice = query::suggest_indexes(workload);
    if (stored && !command) {
      std::ranges::move(query::review_indexes(execution, *stored, !workload.empty()),
                        std::back_inserter(advice.warnings));
    }
    reply.open_array("suggestions");
    for (const query::Suggestion& suggestion : advice.suggestions) {
      append_suggestion(suggestion, reply.push_document());
      reply.close();
    }
    reply.close().open_array("warnings");
    for (const auto& [name, reason] : advice.warnings) {
      reply.push_document().append("name", name).append("reason", reason).close();
    }
    reply.close();
  });
}

}  // namespace sheaf::commands
