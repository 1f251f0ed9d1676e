#include "query/planner/reasons.h"

#include <algorithm>
#include <cmath>

#include "query/planner/enumerate.h"

namespace sheaf::query {
namespace {

using catalog::CollectionIndex;

bool reads(const Candidate& candidate, const CollectionIndex& index) {
  bool found = false;
  candidate.for_each_index([&](const CollectionIndex& read) { found = found || &read == &index; });
  return found;
}

/// 99.95% must not read as all of them.
std::string percentage(double part, double whole) {
  const double tenths = std::floor(1000 * part / std::max(whole, 1.0));
  return tenths < 1 ? "under 0.1%" : fmt::format("{:g}%", tenths / 10);
}

std::string why_it_lost(const Request& request, const Candidate& loser, const Candidate& winner) {
  if (is_unique_lookup(winner)) {
    return fmt::format("the unique index {} finds at most one document", winner.index->spec().name);
  }
  const auto documents = static_cast<double>(
      request.execution->transaction().size_of(request.collection->documents()).entries);
  const std::string selects =
      loser.narrowing.empty() && loser.gives_order
          ? "gives the order, but narrows nothing"
          : fmt::format("selects {} of the documents", percentage(loser.figures.hits, documents));
  if (winner.shape == Candidate::Shape::kScan && !winner.blocks) {
    return fmt::format("{}, so a scan is cheaper", selects);
  }
  if (winner.gives_order && !loser.gives_order) {
    return fmt::format("{}, which would then need a sort", selects);
  }
  if (loser.fetches && !winner.fetches) {
    return fmt::format("{}, and unlike the winner has to fetch them", selects);
  }
  return loser.cost > winner.cost * 1.05
             ? fmt::format("{}, at {:.1f} times the winner's cost", selects,
                           loser.cost / winner.cost)
             : fmt::format("{}, and is no cheaper than the winner", selects);
}

bool has_offer(const Request& request, const CollectionIndex& index) {
  index::Offers offers;
  index.kind->offer(demand_of(request), index.state(), offers);
  return !offers.accesses.empty() || offers.block_filter;
}

bool serves_a_branch(const Request& request, const CollectionIndex& index) {
  return std::ranges::any_of(request.conditions, [&](const expr::FilterPointer& condition) {
    return condition->kind() == expr::Filter::Kind::kOr &&
           std::ranges::any_of(condition->children(), [&](const expr::FilterPointer& branch) {
             return has_offer(branch_request(request, branch), index);
           });
  });
}

std::string reason_for(const Request& request, std::span<const Candidate> ranked,
                       const CollectionIndex& index) {
  if (request.hints.index.is_present()) {
    return "the hint asks for another plan";
  }
  if (const char* reason = obstacle(request, index)) {
    return reason;
  }
  const auto loser = std::ranges::find_if(ranked, [&](auto& rival) { return reads(rival, index); });
  if (loser != ranked.end()) {
    return why_it_lost(request, *loser, ranked.front());
  }
  if (has_offer(request, index)) {
    return "only a text index can answer $text, and this one would narrow it too little";
  }
  if (serves_a_branch(request, index)) {
    return index.kind->has_summaries()
               ? "it skips blocks by conditions that every result meets, and not by one branch of "
                 "an $or"
               : "it serves a branch of the $or, but another branch has no index";
  }
  return index.kind->reason_unused(demand_of(request), index.state());
}

}  // namespace

std::vector<UnusedIndex> explain_unused_indexes(const Request& request,
                                                std::span<const Candidate> ranked) {
  std::vector<UnusedIndex> unused;
  for (const CollectionIndex& index : request.collection->indexes()) {
    if (!reads(ranked.front(), index)) {
      unused.push_back({std::string(index.spec().name), reason_for(request, ranked, index)});
    }
  }
  return unused;
}

}  // namespace sheaf::query
