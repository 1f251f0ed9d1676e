#pragma once

#include "query/planner/candidate.h"

namespace sheaf::query {

/// Whether the cost of `candidate` turns on how soon its walk meets enough results for a limit.
bool can_try(const Request& request, const Candidate& candidate);

/// Walks at most `most` of the candidate's hits, and corrects its figures by what it meets.
///
/// A sample cannot show where rare matches lie along an index, and a walk that meets them late
/// costs hundreds of times the estimate. A short trial bounds that loss.
void try_walk(const Request& request, Candidate& candidate, double most);

}  // namespace sheaf::query
