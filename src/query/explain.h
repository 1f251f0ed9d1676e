#pragma once

#include "query/query.h"

namespace sheaf::query {

enum class Verbosity { kQueryPlanner, kExecutionStats, kAllPlansExecution };

/// Plans `query`, runs it if `verbosity` asks for that, and appends the fields of explain's reply
/// in MongoDB's classic shape. The query's execution must be a dry run.
void explain(const Query& query, Verbosity verbosity, bson::Builder& reply);

/// A line such as `IXSCAN { year: 1 }`, for logs and the profile.
std::string summarize(const Plan& plan);

}  // namespace sheaf::query
