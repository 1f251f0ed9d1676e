#pragma once

#include "query/planner/candidate.h"

namespace sheaf::query {

/// Says in a plain sentence why each index is not in the first of the `ranked` candidates.
std::vector<UnusedIndex> explain_unused_indexes(const Request& request,
                                                std::span<const Candidate> ranked);

}  // namespace sheaf::query
