#pragma once

#include "query/planner/candidate.h"

namespace sheaf::query {

/// The stages that carry out `candidate`, with its estimates.
Plan build_source(const Request& request, const Candidate& candidate);

}  // namespace sheaf::query
