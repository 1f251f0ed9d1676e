#include "query/planner/rank.h"

#include <algorithm>
#include <cmath>

#include "query/planner/cost.h"
#include "query/planner/enumerate.h"
#include "query/planner/trial.h"

namespace sheaf::query {
namespace {

using Shape = Candidate::Shape;

/// About what consulting the sample costs: a plan that is sure to be cheaper needs no more thought.
constexpr double kNegligibleCost = 100;
/// A near tie goes to the index, whose cost grows more slowly with the collection.
constexpr double kScanHandicap = 1.15;
/// A walk whose estimate is within this factor of its rival's cost is tried before it is trusted.
constexpr double kDoubt = 4;

class Ranker {
 public:
  Ranker(const Request& request, Detail detail) : estimator_(request), detail_(detail) {}

  /// `candidates` has the searches already. Without `may_scan`, the request is a branch of a union.
  std::vector<Candidate> rank(const Request& request, Offered offered, bool may_scan) {
    std::vector<Candidate> candidates = std::move(offered.searches);
    add_unions(request, candidates);
    std::optional<size_t> winner = choose_without_sample(request, candidates);
    if (may_scan && (!winner || detail_ == Detail::kRivals)) {
      add_scans(request, offered.blocks, candidates);
    }
    if (candidates.empty()) {
      return candidates;
    }
    const bool is_lone_scan = candidates.size() == 1 && candidates.front().shape == Shape::kScan;
    if (detail_ == Detail::kRivals || (!winner && !is_lone_scan)) {
      estimate_all(request, candidates, !winner);
    }
    if (!winner && candidates.size() > 1 && !is_small()) {
      try_doubtful_walks(request, candidates);
    }
    std::swap(candidates.front(), candidates[winner ? *winner : cheapest(request, candidates)]);
    std::ranges::stable_sort(std::span(candidates).subspan(1), {}, &Candidate::cost);
    return candidates;
  }

 private:
  bool is_small() const { return estimator_.documents() < kSmallCollection; }

  /// Lower is better. Among equal costs, which tiny collections have, the tighter search wins.
  auto merit(const Request& request, const Candidate& candidate) const {
    const bool is_plain_scan = candidate.shape == Shape::kScan && !candidate.blocks;
    const bool is_last_resort =
        is_plain_scan && (is_small() || request.execution->refuses_table_scans);
    return std::tuple(is_last_resort, candidate.cost * (is_plain_scan ? kScanHandicap : 1),
                      candidate.residual.size() + candidate.key_conditions.size(),
                      candidate.fetches, !candidate.gives_order);
  }

  size_t cheapest(const Request& request, std::span<const Candidate> candidates) const {
    return std::ranges::min_element(candidates, {},
                                    [&](auto& one) { return merit(request, one); }) -
           candidates.begin();
  }

  std::optional<size_t> choose_without_sample(const Request& request,
                                              std::span<Candidate> candidates) {
    for (Candidate& candidate : candidates) {
      estimator_.bound(request, candidate);
      price(request, estimator_, candidate);
    }
    if (const auto unique = std::ranges::find_if(candidates, is_unique_lookup);
        unique != candidates.end()) {
      return unique - candidates.begin();
    }
    // In a small collection the sample is cheap, and the choice should be the one that teaches.
    if (candidates.empty() || !request.imagined.empty() || (is_small() && candidates.size() > 1)) {
      return std::nullopt;
    }
    const size_t best = cheapest(request, candidates);
    return candidates[best].cost < kNegligibleCost || is_small() ? std::optional(best)
                                                                 : std::nullopt;
  }

  void estimate_all(const Request& request, std::vector<Candidate>& candidates,
                    bool may_intersect) {
    estimator_.estimate(request, candidates);
    if (may_intersect && !is_small() && request.hints.index.is_missing()) {
      std::vector<Candidate> pairs = make_intersections(request, candidates);
      std::ranges::move(pairs, std::back_inserter(candidates));
      if (!pairs.empty()) {
        estimator_.estimate(request, candidates);
      }
    }
    for (Candidate& candidate : candidates) {
      price(request, estimator_, candidate);
    }
  }

  /// Each trial ends once the walk has cost as much as its best rival would.
  void try_doubtful_walks(const Request& request, std::span<Candidate> candidates) {
    for (Candidate& walk : candidates) {
      double rival = INFINITY;
      for (const Candidate& other : candidates) {
        rival = &other != &walk ? std::min(rival, other.cost) : rival;
      }
      const double hits = walk.figures.hits * walk.figures.share;
      if (can_try(request, walk) && walk.figures.share < 1 && walk.cost < rival * kDoubt &&
          (walk.cost * kDoubt > rival || estimator_.is_rare(request.conditions))) {
        try_walk(request, walk, hits * rival / walk.cost);
        price(request, estimator_, walk);
      }
    }
  }

  void add_unions(const Request& request, std::vector<Candidate>& candidates) {
    if (!request.hints.min.empty() || !request.hints.max.empty()) {
      return;
    }
    for (const expr::FilterPointer& condition : request.required()) {
      if (condition->kind() != expr::Filter::Kind::kOr) {
        continue;
      }
      std::optional<std::vector<Candidate>> branches = plan_branches(request, *condition);
      if (auto any =
              branches ? make_union(request, condition, std::move(*branches)) : std::nullopt) {
        candidates.push_back(std::move(*any));
      }
    }
  }

  /// Nothing unless an index narrows every branch by a condition of the branch's own.
  std::optional<std::vector<Candidate>> plan_branches(const Request& request,
                                                      const expr::Filter& disjunction) {
    std::vector<Candidate> branches;
    for (const expr::FilterPointer& branch : disjunction.children()) {
      request.execution->interrupt().check();
      const Request inner = branch_request(request, branch);
      Offered offered = collect_offers(inner, Detail::kRivals);
      std::erase_if(offered.searches, [&](const Candidate& search) {
        return std::ranges::find_first_of(search.narrowing, inner.required()) ==
               search.narrowing.end();
      });
      std::vector<Candidate> ranked = rank(inner, std::move(offered), false);
      if (ranked.empty()) {
        return std::nullopt;
      }
      branches.push_back(std::move(ranked.front()));
    }
    return branches;
  }

  static void add_scans(const Request& request, std::span<const BlockOffer> blocks,
                        std::vector<Candidate>& candidates) {
    std::optional<Candidate> scan = make_scan(request);
    if (scan && !blocks.empty()) {
      candidates.push_back(skip_blocks(request, *scan, blocks));
    }
    if (scan && (request.hints.index.is_missing() || natural_order(request.hints))) {
      candidates.push_back(std::move(*scan));
    }
  }

  Estimator estimator_;
  Detail detail_;
};

}  // namespace

std::vector<Candidate> rank_candidates(const Request& request, Detail detail) {
  Offered offered = collect_offers(request, detail);
  std::vector<Candidate>& searches = offered.searches;
  if (const auto unique = std::ranges::find_if(searches, is_unique_lookup);
      unique != searches.end() && detail == Detail::kWinner) {
    std::iter_swap(searches.begin(), unique);
    return std::move(searches);
  }
  return Ranker(request, detail).rank(request, std::move(offered), true);
}

}  // namespace sheaf::query
