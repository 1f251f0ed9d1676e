#pragma once

#include "query/planner/candidate.h"

namespace sheaf::query {

/// The key pattern that would serve `request` best: its equalities, then its sort, then its ranges.
/// Empty if it has nothing that ordered keys could narrow or order.
bson::Document ideal_key(const Request& request);

/// The key patterns that are worth costing for `request`: the ideal one, the same without the sort,
/// and those of other index kinds that fit a condition.
std::vector<bson::Document> plausible_keys(const Request& request);

}  // namespace sheaf::query
