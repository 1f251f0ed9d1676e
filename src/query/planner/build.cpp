#include "query/planner/build.h"

#include <algorithm>

#include "query/access/combine.h"
#include "query/access/fetch.h"
#include "query/access/index_scan.h"

namespace sheaf::query {
namespace {

using Shape = Candidate::Shape;

expr::FilterPointer filter_of(const Conditions& conditions) {
  return conditions.empty() ? nullptr : expr::all_of(conditions);
}

Step index_scan(const Candidate& search, bool covers) {
  return {std::make_shared<IndexScanStage>(IndexScanStage::Settings{
              search.index, search.access, filter_of(search.key_conditions), covers}),
          search.source};
}

Plan build(const Request& request, const Candidate& candidate, bool is_branch);

Step find_records(const Request& request, const Candidate& candidate, bool is_branch) {
  if (candidate.shape == Shape::kSearch) {
    return index_scan(candidate, !is_branch && !candidate.fetches && request.needs_values());
  }
  std::vector<Plan> branches;
  branches.reserve(candidate.branches.size());
  for (const Candidate& branch : candidate.branches) {
    branches.push_back(candidate.shape == Shape::kUnion ? build(request, branch, true)
                                                        : Plan{index_scan(branch, false)});
  }
  if (candidate.shape == Shape::kUnion) {
    return {std::make_shared<UnionStage>(std::move(branches)), candidate.source};
  }
  return {std::make_shared<IntersectionStage>(std::move(branches)), candidate.source};
}

Step fetch(const Request& request, const Candidate& candidate, bool is_branch) {
  FetchStage::Settings settings{request.collection->documents(), filter_of(candidate.residual),
                                candidate.in_record_order};
  // A lone search holds no ids while it is suspended.
  if (candidate.in_record_order || candidate.shape != Shape::kSearch) {
    std::ranges::copy_if(is_branch ? candidate.narrowing : request.conditions,
                         std::back_inserter(settings.decided), [&](const auto& condition) {
                           return !contains(*condition, expr::Filter::Kind::kText) &&
                                  !std::ranges::contains(candidate.residual, condition);
                         });
  }
  return {std::make_shared<FetchStage>(std::move(settings)), candidate.output};
}

Plan build(const Request& request, const Candidate& candidate, bool is_branch) {
  Plan plan;
  plan.reserve(4);
  plan.push_back(find_records(request, candidate, is_branch));
  if (candidate.fetches) {
    plan.push_back(fetch(request, candidate, is_branch));
  }
  const Candidate* search = candidate.leading_search();
  if (search != nullptr && !search->access->refining_stage().empty()) {
    plan.push_back({std::make_shared<RefineStage>(search->access), candidate.output});
  }
  return plan;
}

}  // namespace

Plan build_source(const Request& request, const Candidate& candidate) {
  if (candidate.shape != Shape::kScan) {
    return build(request, candidate, false);
  }
  return {{std::make_shared<CollectionScanStage>(CollectionScanStage::Settings{
               request.collection->documents(), candidate.direction, filter_of(candidate.residual),
               request.needs_values(), candidate.blocks}),
           candidate.output}};
}

}  // namespace sheaf::query
