#include "query/planner/cost.h"

#include <algorithm>
#include <cmath>

#include "query/stages/sort.h"

namespace sheaf::query {
namespace {

using Shape = Candidate::Shape;

// Measured with the data in memory. Only their ratios decide anything.
constexpr double kScanRecord = 0.014;
constexpr double kScanByte = 0.00003;
constexpr double kCondition = 0.016;
constexpr double kKey = 0.022;
constexpr double kSeek = 0.25;
constexpr double kCoveringDocument = 0.05;
constexpr double kSetMember = 0.012;
/// A fetch costs this on the page of the one before, and up to kFetchDescent more further away.
constexpr double kFetch = 0.06;
constexpr double kFetchDescent = 0.14;
/// What a fetch out of order adds once the records no longer fit the processor's cache.
constexpr double kFetchMiss = 0.25;
constexpr double kCachedBytes = 8e6;
constexpr double kPageBytes = 4096;
constexpr double kSortKey = 0.035;
constexpr double kSortCopy = 0.04;
constexpr double kSortComparison = 0.004;
constexpr double kOtherStageRow = 0.05;

/// Below this many, fetching in the index's order is as quick, and is the order that users expect.
constexpr double kLeastForRecordOrder = 2000;

/// The first condition is tested on every document, and the others only until one fails.
double cost_of_testing(const Conditions& conditions) {
  return conditions.empty() ? 0 : kCondition * (0.7 + 0.3 * static_cast<double>(conditions.size()));
}

double cost_of_sorting(double rows, std::optional<uint64_t> limit) {
  const double kept = std::min(rows, limit ? static_cast<double>(*limit) : rows);
  return rows * kSortKey + kept * (kSortCopy + kSortComparison * std::log2(kept + 1));
}

double cost_of_one_fetch(const Estimator& estimator, double fetches, bool in_order) {
  const double bytes = estimator.documents() * estimator.average_bytes();
  const double new_pages =
      in_order ? std::min(bytes / kPageBytes / std::max(fetches, 1.0), 1.0) : 1;
  const double misses = std::min(bytes / kCachedBytes, 1.0) * (in_order ? 0.5 : 1);
  return kFetch + new_pages * (kFetchDescent + misses * kFetchMiss);
}

double cost_of_search(const Request& request, const Candidate& search, double share) {
  const Figures& figures = search.figures;
  const bool needs_more = search.fetches || !search.key_conditions.empty();
  if (request.only_counts && !needs_more && search.probe && search.probe->complete) {
    // A count adds up the lengths of postings, as the probe has just done.
    return kSeek * figures.seeks;
  }
  const bool decodes =
      !search.key_conditions.empty() || (!search.fetches && request.needs_values());
  const double walk = figures.keys * kKey + std::max(figures.seeks - 1, 0.0) * kSeek;
  const double each_hit =
      (decodes ? kCoveringDocument : 0) + cost_of_testing(search.key_conditions);
  return kSeek + walk * (search.access->is_blocking ? 1 : share) + figures.hits * each_hit * share;
}

/// Ids that are held across a suspension are tested again, and `$text` can be only above the fetch.
bool can_recheck(const Candidate& candidate) {
  return candidate.shape != Shape::kUnion ||
         !contains(*candidate.narrowing.front(), expr::Filter::Kind::kText);
}

/// Also sets `startup`.
double cost_of_source(const Request& request, const Estimator& estimator, Candidate& candidate) {
  const Figures& figures = candidate.figures;
  double streamed = 0;
  candidate.startup = 0;
  switch (candidate.shape) {
    case Shape::kScan:
      streamed = figures.hits *
                 (kScanRecord + kScanByte * std::min(estimator.average_bytes(), kPageBytes) +
                  cost_of_testing(candidate.residual));
      break;
    case Shape::kSearch:
      candidate.startup = cost_of_search(request, candidate, 0);
      streamed = cost_of_search(request, candidate, 1) - candidate.startup;
      break;
    case Shape::kUnion:
      for (const Candidate& branch : candidate.branches) {
        candidate.startup += branch.startup;
        streamed += branch.cost - branch.startup + branch.figures.results * kSetMember;
      }
      break;
    case Shape::kIntersection:
      for (Candidate& branch : candidate.branches) {
        const bool is_first = &branch == &candidate.branches.front();
        const double share = is_first ? 1 : figures.share;
        branch.source = {branch.figures.passed * share, cost_of_search({}, branch, share)};
        (is_first ? candidate.startup : streamed) +=
            cost_of_search({}, branch, 1) + branch.figures.passed * kSetMember;
      }
      break;
  }
  return candidate.startup + streamed * figures.share;
}

}  // namespace

void price(const Request& request, const Estimator& estimator, Candidate& candidate) {
  const Figures& figures = candidate.figures;
  const double found = figures.passed * figures.share;
  const bool sorts = request.order != nullptr && !candidate.gives_order;
  const Candidate* search = candidate.leading_search();
  const bool by_id = search != nullptr && (search->access->is_point || search->access->is_blocking);
  candidate.in_record_order = candidate.fetches && found >= kLeastForRecordOrder &&
                              (sorts || (request.order == nullptr && !request.limit)) &&
                              !request.needs_scores() && can_recheck(candidate);

  candidate.source = {found, cost_of_source(request, estimator, candidate)};
  candidate.startup = candidate.in_record_order ? candidate.source.cost : candidate.startup;
  candidate.output = {figures.results * figures.share, candidate.source.cost};
  if (candidate.fetches) {
    const double fetch = cost_of_one_fetch(
        estimator, figures.passed, candidate.in_record_order || by_id || figures.is_clustered);
    candidate.output.cost += found * (fetch + cost_of_testing(candidate.residual) +
                                      (candidate.in_record_order ? kSetMember : 0));
  }
  candidate.cost =
      candidate.output.cost + (sorts ? cost_of_sorting(figures.results, request.limit) : 0);
}

Estimate estimate_after(const Estimate& input, const Stage& stage) {
  const auto* sort = dynamic_cast<const SortStage*>(&stage);
  const double own = sort != nullptr ? cost_of_sorting(input.rows, sort->limit())
                     : stage.name() == "$limit" || stage.name() == "$skip"
                         ? 0
                         : input.rows * kOtherStageRow;
  return {stage.estimate_rows(input.rows), input.cost + own};
}

}  // namespace sheaf::query
