#include "query/query.h"

#include "expr/expression.h"
#include "query/stages/listed.h"
#include "query/stages/match.h"

namespace sheaf::query {
namespace {

/// Follows views down to what is stored. Gives the views, outermost first.
std::vector<catalog::CollectionPointer> resolve(Query& query, Host::Use use) {
  Execution& execution = *query.parsing.execution;
  std::vector<catalog::CollectionPointer> views;
  for (const catalog::Name* name = &query.parsing.name;;) {
    execution.authorize(*name, use);
    query.collection = execution.catalog().find(execution.transaction(), *name);
    if (!query.collection || !query.collection->is_view()) {
      return views;
    }
    if (views.size() == limits::kViewDepth) {
      fail(Code::kViewDepthLimitExceeded, "views may be nested at most {} deep",
           limits::kViewDepth);
    }
    execution.rely_on(views.emplace_back(query.collection));
    name = &*(query.source_name =
                  catalog::Name(name->database(), views.back()->options().view->collection));
  }
}

void add_source_stages(Query& query, std::span<const catalog::CollectionPointer> views) {
  const Host* host = query.parsing.execution->host;
  if (!query.collection && host != nullptr) {
    if (auto documents =
            host->transient_collection(query.source_name.value_or(query.parsing.name))) {
      query.stages.push_back(std::make_shared<ListedStage>("QUEUED_DATA", std::move(*documents)));
    }
  }
  if (!views.empty() &&
      !bson::same_collation(query.parsing.scope.collator, views.front()->options().collator)) {
    fail(Code::kOptionNotSupportedOnView, "a query cannot override the collation of the view {}",
         query.parsing.name.full());
  }
  for (auto view = views.rbegin(); view != views.rend(); ++view) {
    // As a nested pipeline it cannot write, and a cycle through `$lookup` meets the depth limit.
    parse_pipeline((*view)->options().view->pipeline, query.parsing.nested(), query.stages);
  }
}

}  // namespace

Query::Query(Execution& execution, const catalog::Name& name, Arena& arena,
             std::optional<bson::View> collation, bson::View variables, Host::Use use)
    : parsing{&execution, name, {.arena = &arena}} {
  const std::vector<catalog::CollectionPointer> views = resolve(*this, use);
  const catalog::CollectionPointer& named = views.empty() ? collection : views.front();
  if (collation && !collation->empty()) {
    parsing.scope.collator = expr::find_collator(*collation);
  } else if (named) {
    parsing.scope.collator = named->options().collator;
  }
  parsing.scope.constants.push_back({"NOW", bson::Value::date(execution.now)});
  add_source_stages(*this, views);
  expr::bind_variables(variables, std::nullopt, parsing.scope);
}

Query::Query(const Parsing& outer, const catalog::Name& name) : parsing(outer.nested()) {
  parsing.name = name;
  add_source_stages(*this, resolve(*this, Host::Use::kRead));
}

void Query::add_filter(expr::FilterPointer filter) {
  if (filter->kind() != expr::Filter::Kind::kTrue) {
    stages.push_back(std::make_shared<MatchStage>(std::move(filter)));
  }
}

void run_query(const Query& query, FunctionRef<void(const Row&)> visit) {
  const Choice choice = choose_plan(query);
  open_plan(choice.plan, *query.parsing.execution)->for_each_row(visit);
}

}  // namespace sheaf::query
