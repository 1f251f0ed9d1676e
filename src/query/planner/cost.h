#pragma once

#include "query/planner/estimator.h"

/// Turns figures into costs, which are total work in about microseconds of one core.
namespace sheaf::query {

/// Sets the candidate's estimates and cost from its figures, and decides how it fetches.
void price(const Request& request, const Estimator& estimator, Candidate& candidate);

/// The estimate of a stage that follows the source.
Estimate estimate_after(const Estimate& input, const Stage& stage);

}  // namespace sheaf::query
