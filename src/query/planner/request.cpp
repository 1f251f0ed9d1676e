#include "query/planner/request.h"

#include <algorithm>

#include "catalog/expiry.h"
#include "query/rewrite/rewrites.h"
#include "query/stages/count.h"
#include "query/stages/distinct.h"
#include "query/stages/match.h"
#include "query/stages/slice.h"
#include "query/stages/sort.h"

namespace sheaf::query {
namespace {

using Kind = expr::Filter::Kind;

size_t count_text_conditions(const expr::Filter& filter) {
  size_t count = filter.kind() == Kind::kText ? 1 : 0;
  for (const expr::FilterPointer& child : filter.children()) {
    count += count_text_conditions(*child);
  }
  if (count > 0 && (filter.kind() == Kind::kNor || filter.kind() == Kind::kNot)) {
    fail(Code::kBadValue, "$text cannot be negated; put a minus before its words instead");
  }
  return count;
}

void check(const Request& request, const expr::FilterPointer& filter) {
  const size_t texts = filter ? count_text_conditions(*filter) : 0;
  if (texts > 1) {
    fail(Code::kBadValue, "a query may have only one $text");
  }
  if (texts == 1 && request.hints.index.is_present()) {
    fail(Code::kBadValue, "$text takes neither a hint nor a $natural sort");
  }
  if (texts == 0 && request.needs_scores()) {
    fail(Code{40218}, "the query asks for a text score, but has no $text condition");
  }
  if ((!request.hints.min.empty() || !request.hints.max.empty()) &&
      (request.hints.index.is_missing() ||
       (request.hints.index.is_document() && request.hints.index.as_view().contains("$natural")))) {
    fail(Code::kNoQueryExecutionPlans, "min() and max() need a hint that names their index");
  }
}

void take_order_and_limit(Request& request, std::span<const StagePointer> rest) {
  if (const auto* sort = rest.empty() ? nullptr : as<SortStage>(rest.front())) {
    request.order = &sort->order();
    rest = rest.subspan(1);
  } else if (const auto* distinct = rest.empty() ? nullptr : as<DistinctStage>(rest.front())) {
    request.distinct_path = distinct->path().dotted();
  }
  request.limit = rows_taken_by(rest);
  request.only_counts = !rest.empty() && as<CountStage>(rest.front()) != nullptr;
}

}  // namespace

Division divide(const Query& query) {
  Execution& execution = *query.parsing.execution;
  Division division{{.execution = &execution,
                     .collection = query.collection,
                     .collator = query.parsing.scope.collator,
                     .hints = query.hints},
                    nullptr,
                    query.stages};
  auto& [request, filter, rest] = division;
  if (execution.tuning.rewrites && rest.size() > 1) {
    rewrite_before_planning(rest);
  } else if (rest.size() > 1 && as<MatchStage>(rest[1]) != nullptr &&
             contains(*as<MatchStage>(rest[1])->filter(), Kind::kText)) {
    merge_filters(rest);
  }
  if (const auto* match = rest.empty() ? nullptr : as<MatchStage>(rest.front())) {
    filter = match->filter();
    request.conditions = expr::conjuncts(filter);
    rest.erase(rest.begin());
  }
  take_order_and_limit(request, rest);
  request.needed = needs_of(rest);
  check(request, filter);
  if (query.collection && execution.expiry_time) {
    if (expr::FilterPointer alive =
            catalog::unexpired_filter(execution.transaction(), *query.collection,
                                      *execution.expiry_time, *query.parsing.scope.arena)) {
      request.conditions.push_back(std::move(alive));
    }
  }
  return division;
}

void fail_without_plan(const Request& request) {
  if (request.hints.index.is_present()) {
    fail(Code::kNoQueryExecutionPlans, "the hinted index cannot answer this query");
  }
  const auto serves_text = [](const catalog::CollectionIndex& index) {
    return index.spec().key.contains("_fts") && index.is_ready() && !index.spec().hidden;
  };
  if (std::ranges::none_of(request.collection->indexes(), serves_text)) {
    fail(Code::kIndexNotFound, "text index required for $text query");
  }
  fail(Code::kNoQueryExecutionPlans,
       "the text index cannot answer this query: it needs an equality on each field before the "
       "text, its partial filter must be implied, and each branch of an $or needs an index");
}

}  // namespace sheaf::query
