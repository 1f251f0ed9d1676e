#pragma once

#include <string>

#include "query/planner/candidate.h"

/// Lists the ways to answer a Request. Nothing here knows what any of them costs.
namespace sheaf::query {

/// An index's way to rule out blocks before a scan.
struct BlockOffer {
  const catalog::CollectionIndex* index;
  std::shared_ptr<const index::BlockFilter> filter;
};

struct Offered {
  std::vector<Candidate> searches;
  std::vector<BlockOffer> blocks;
};

/// The direction that a `$natural` hint asks for, or nothing for any other hint.
std::optional<storage::Order> natural_order(const Hints& hints);

/// Why no query of this kind may read `index`, whatever its keys; null if it may.
const char* obstacle(const Request& request, const catalog::CollectionIndex& index);

index::Demand demand_of(const Request& request);

/// Whether `candidate` finds one record at most, which nothing can beat.
bool is_unique_lookup(const Candidate& candidate);

/// What each index offers, or the hinted one alone. At `Detail::kWinner` it stops at a unique
/// look-up. Throws BadValue for a hint that names no usable index.
Offered collect_offers(const Request& request, Detail detail);

/// Nothing if a condition, such as `$text`, needs an index.
std::optional<Candidate> make_scan(const Request& request);

/// `scan`, over only the blocks that `offers` leave.
Candidate skip_blocks(const Request& request, Candidate scan, std::span<const BlockOffer> offers);

/// What one branch of the `$or` among the conditions of `request` asks.
Request branch_request(const Request& request, const expr::FilterPointer& branch);

/// `branches` answer those of `disjunction`. Nothing if another condition needs an index.
std::optional<Candidate> make_union(const Request& request, const expr::FilterPointer& disjunction,
                                    std::vector<Candidate> branches);

/// Each pair of searches that narrow by different conditions.
std::vector<Candidate> make_intersections(const Request& request,
                                          std::span<const Candidate> candidates);

}  // namespace sheaf::query
