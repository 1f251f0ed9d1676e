#include <algorithm>

#include "bson/json.h"
#include "query/advisor/proposals.h"
#include "query/planner/build.h"
#include "query/planner/cost.h"
#include "query/planner/rank.h"
#include "query/planner/reasons.h"
#include "query/planner/request.h"
#include "query/rewrite/rewrites.h"
#include "query/stages/listed.h"
#include "query/stages/lookup.h"

namespace sheaf::query {
namespace {

/// `source` followed by the stages that it leaves to be done.
Plan complete(Plan source, Pipeline rest, const Tuning& tuning) {
  if (tuning.rewrites && !rest.empty()) {
    rewrite_after_planning(rest);
  }
  for (auto stage = rest.begin(); stage != rest.end(); ++stage) {
    const Estimate input = source.empty() ? Estimate() : source.back().estimate;
    if (StagePointer special = (*stage)->specialise(input.rows, {stage + 1, rest.end()})) {
      *stage = std::move(special);
    }
    source.push_back({*stage, estimate_after(input, **stage)});
  }
  return source;
}

Plan complete(const Division& division, const Candidate& candidate) {
  const bool is_sorted = division.request.order != nullptr && candidate.gives_order;
  return complete(build_source(division.request, candidate),
                  {division.rest.begin() + (is_sorted ? 1 : 0), division.rest.end()},
                  division.request.execution->tuning);
}

void refuse_table_scan(const Division& division, const Candidate& winner) {
  const catalog::Name& name = division.request.collection->name();
  if (winner.shape != Candidate::Shape::kScan || winner.blocks || !division.filter ||
      division.filter->kind() == expr::Filter::Kind::kTrue ||
      name.collection().starts_with("system.")) {
    return;
  }
  const std::vector<Proposal> proposals = propose_indexes(division.request);
  std::string remedy;
  for (const bson::Document& key : proposals.empty() ? Proposal() : proposals.front()) {
    remedy +=
        fmt::format("{}createIndex({})", remedy.empty() ? "" : " with ", bson::to_display(key));
  }
  fail(Code::kNoQueryExecutionPlans,
       "notablescan is set, and no index of {} serves this filter; {} would", name.full(),
       remedy.empty() ? "no other index" : remedy);
}

}  // namespace

Choice choose_plan(const Query& query, Detail detail) {
  Execution& execution = *query.parsing.execution;
  if (!query.stages.empty() && query.stages.front()->flow() == Stage::Flow::kSource) {
    return {complete({}, query.stages, execution.tuning)};
  }
  const Division division = divide(query);
  Choice choice{.filter = division.filter};
  if (!query.collection) {
    const auto nothing = std::make_shared<ListedStage>("EOF", std::vector<bson::Document>());
    choice.plan = complete({{nothing}}, division.rest, execution.tuning);
    return choice;
  }
  // A winner without rivals gets no estimate, and a join needs one to choose its strategy.
  const bool has_join = std::ranges::any_of(division.rest, as<LookupStage>);
  const std::vector<Candidate> ranked =
      rank_candidates(division.request, has_join ? Detail::kRivals : detail);
  if (ranked.empty()) {
    fail_without_plan(division.request);
  }
  if (execution.refuses_table_scans) {
    refuse_table_scan(division, ranked.front());
  }
  choice.plan = complete(division, ranked.front());
  ranked.front().for_each_index([&](const catalog::CollectionIndex& index) {
    execution.rely_on(query.collection, &index);
    index.usage->uses.fetch_add(execution.is_dry_run ? 0 : 1, std::memory_order_relaxed);
    choice.index = &index;
  });
  if (choice.index == nullptr) {
    execution.rely_on(query.collection);
  }
  if (detail == Detail::kRivals) {
    for (const Candidate& rival : std::span(ranked).subspan(1)) {
      choice.rejected.push_back(complete(division, rival));
    }
    choice.unused_indexes = explain_unused_indexes(division.request, ranked);
  }
  return choice;
}

}  // namespace sheaf::query
