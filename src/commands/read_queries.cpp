#include "commands/read_queries.h"

#include "base/table.h"
#include "query/stages/count.h"
#include "query/stages/distinct.h"
#include "query/stages/record_details.h"
#include "query/stages/reshape.h"
#include "query/stages/slice.h"
#include "query/stages/sort.h"

namespace sheaf::commands {
namespace {

using bson::View;
using query::Query;

/// The command's options, in a copy that lasts as long as the statement.
bson::Options keep(const bson::Options& options, Statement& statement) {
  const View kept = options.view().copy_to(statement.arena);
  return {kept, kept.front().name};
}

/// The statistics of a collection are open to more users than its documents are.
query::Host::Use use_of(const bson::Options& options) {
  const bson::Value first = options.array("pipeline").value_or(View()).front().value;
  const std::string_view stage = first.is_document() ? first.as_view().front().name : "";
  return stage == "$collStats" || stage == "$indexStats" ? query::Host::Use::kInspect
                                                         : query::Host::Use::kRead;
}

Query start_query(const catalog::Name& name, const bson::Options& options, Statement& statement) {
  Query query(statement.execution, name, statement.arena, options.document("collation"),
              options.document("let").value_or(View()), use_of(options));
  query.hints.index = hint_of(options.view());
  return query;
}

expr::FilterPointer add_filter(Query& query, std::optional<View> specification) {
  expr::FilterPointer filter =
      expr::parse_filter(specification.value_or(View()), query.parsing.scope);
  if (!query.stages.empty() && contains(*filter, expr::Filter::Kind::kText)) {
    fail(Code{17313}, "$text needs an index, which a view does not have");
  }
  query.add_filter(filter);
  return filter;
}

void add_sort(Query& query, View sort) {
  if (!sort.contains("$natural")) {
    query.stages.push_back(
        std::make_shared<query::SortStage>(expr::SortOrder(sort, query.parsing.scope)));
  } else if (query.hints.index.is_present() && !bson::equal(query.hints.index, sort)) {
    fail(Code::kBadValue, "a $natural sort goes with no hint but the same $natural");
  } else {
    query.hints.index = sort;
  }
}

/// A limit of 0 is none.
void add_slice(Query& query, int64_t skip, int64_t limit) {
  if (skip > 0) {
    query.stages.push_back(std::make_shared<query::SkipStage>(skip));
  }
  if (limit > 0) {
    query.stages.push_back(std::make_shared<query::LimitStage>(limit));
  }
}

struct ReadCommand {
  std::string_view name;
  QueryParser parse;
};

constexpr ReadCommand kReadCommands[] = {
    {"find", parse_find},
    {"aggregate", parse_aggregate},
    {"count", parse_count},
    {"distinct", parse_distinct},
};

}  // namespace

Query parse_find(const Operation& operation, Statement& statement) {
  const bson::Options options =
      keep(operation.allow({"filter", "limit", "singleBatch", "projection", "sort", "skip",
                            "batchSize", "hint", "min", "max", "collation", "let", "returnKey",
                            "showRecordId", "allowDiskUse", "noCursorTimeout",
                            "allowPartialResults", "tailable", "awaitData"}),
           statement);
  if (options.flag("tailable") || options.flag("awaitData")) {
    fail(Code::kCommandNotSupported, "tailable cursors are not supported");
  }
  statement.execution.may_spill = options.flag("allowDiskUse", true);
  Query query = start_query(operation.name(), options, statement);
  query.hints.min = options.document("min").value_or(View());
  query.hints.max = options.document("max").value_or(View());
  expr::FilterPointer filter = add_filter(query, options.document("filter"));
  if (const View sort = options.document("sort").value_or(View()); !sort.empty()) {
    add_sort(query, sort);
  }
  add_slice(query, options.count("skip").value_or(0), options.count("limit").value_or(0));
  const View fields = options.document("projection").value_or(View());
  if (!fields.empty() && !options.flag("returnKey")) {
    query.stages.push_back(std::make_shared<query::ReshapeStage>(
        bson::Field{"$project", fields},
        expr::parse_find_projection(fields, std::move(filter), query.parsing.scope)));
  }
  if (options.flag("showRecordId")) {
    query.stages.push_back(std::make_shared<query::RecordIdStage>());
  }
  return query;
}

catalog::Name aggregate_target(const Operation& operation) {
  return operation.request.body.front().value.to_exact_integer() == 1
             ? catalog::Name(operation.request.database, "$cmd.aggregate")
             : operation.name();
}

Query parse_aggregate(const Operation& operation, Statement& statement) {
  const bson::Options options =
      keep(operation.allow({"pipeline", "cursor", "explain", "allowDiskUse", "collation", "hint",
                            "let", "bypassDocumentValidation"}),
           statement);
  statement.execution.may_spill = options.flag("allowDiskUse", true);
  statement.execution.bypasses_validation = options.flag("bypassDocumentValidation");
  Query query = start_query(aggregate_target(operation), options, statement);
  query.add_stages(options.required_array("pipeline"));
  const bool has_source =
      !query.stages.empty() && query.stages.front()->flow() == query::Stage::Flow::kSource;
  if (!options.view().front().value.is_string() && !has_source) {
    fail(Code::kInvalidNamespace, "{{aggregate: 1}} is for a pipeline that reads no collection");
  }
  return query;
}

Query parse_count(const Operation& operation, Statement& statement) {
  const bson::Options options =
      keep(operation.allow({"query", "limit", "skip", "hint", "collation", "fields"}), statement);
  Query query = start_query(operation.name(), options, statement);
  add_filter(query, options.document("query"));
  const int64_t limit = std::max(options.integer("limit").value_or(0), -INT64_MAX);
  add_slice(query, options.count("skip").value_or(0), std::abs(limit));
  query.stages.push_back(std::make_shared<query::CountStage>(bson::Field{"COUNT"}, bson::Value(),
                                                             std::vector<std::string_view>{"n"}));
  return query;
}

Query parse_distinct(const Operation& operation, Statement& statement) {
  const bson::Options options =
      keep(operation.allow({"key", "query", "hint", "collation"}), statement);
  Query query = start_query(operation.name(), options, statement);
  add_filter(query, options.document("query"));
  query.stages.push_back(std::make_shared<query::DistinctStage>(options.required_string("key"),
                                                                query.parsing.scope.collator));
  return query;
}

QueryParser find_query_parser(std::string_view name) {
  const ReadCommand* command = find_by_name(kReadCommands, name);
  return command != nullptr ? command->parse : nullptr;
}

}  // namespace sheaf::commands
