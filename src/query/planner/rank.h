#pragma once

#include "query/planner/estimator.h"

namespace sheaf::query {

/// Below this many documents a usable index always beats the scan, so that small experiments show
/// what large data would do.
inline constexpr double kSmallCollection = 1000;

/// The candidates for `request`, with the winner first; none if nothing can answer it.
/// At `Detail::kRivals` all have estimates and the rest come cheapest first.
std::vector<Candidate> rank_candidates(const Request& request, Detail detail);

}  // namespace sheaf::query
