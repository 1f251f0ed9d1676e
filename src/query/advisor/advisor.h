#pragma once

#include <vector>

#include "query/query.h"

namespace sheaf::query {

/// A query, and how often it has run.
struct Frequent {
  Query query;
  double runs = 1;
};

/// An index that is worth building. The figures are sums over the runs that would use it.
struct Suggestion {
  bson::Document key;
  /// That of its queries, unless the collection has the same; else empty.
  bson::Document collation;
  double runs = 0;
  double cost_before = 0;
  double cost_after = 0;
  double documents_before = 0;
  double documents_after = 0;
  double bytes = 0;
  /// The entries that each insert would have to write.
  double keys_per_document = 0;
};

/// The indexes that would save `workload` most, best first, costed by the planner without being
/// built. Each is judged as if those before it existed. All queries read the same collection.
std::vector<Suggestion> suggest_indexes(std::span<const Frequent> workload);

}  // namespace sheaf::query
