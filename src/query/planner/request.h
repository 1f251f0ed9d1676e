#pragma once

#include "query/planner/candidate.h"

namespace sheaf::query {

/// A rewritten pipeline, divided into what a source can take over and what follows.
struct Division {
  Request request;
  /// The leading filter, without the condition that hides expired documents; or null.
  expr::FilterPointer filter;
  /// Starts with the sort that `request.order` belongs to, if there is one.
  Pipeline rest;
};

/// Throws for a `$text`, a score or a `min` that no plan could serve.
Division divide(const Query& query);

/// Throws the error of a request that has no candidate.
[[noreturn]] void fail_without_plan(const Request& request);

}  // namespace sheaf::query
