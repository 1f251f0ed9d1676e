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
  catalog::Name collection;
  bson::Document key;
  /// For a block-skipping index, the key of the larger suggestion whose place it can take.
  bson::Document instead_of;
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

struct Advice {
  /// Best first. Each is judged as if those before it existed, and those that help only together
  /// have the same gain.
  std::vector<Suggestion> suggestions;
  /// The paths for which no index is suggested, with the reason.
  std::vector<UnusedIndex> warnings;
};

/// The indexes that would save `workload` most, on its collection or on those that it joins,
/// costed by the planner without being built.
Advice suggest_indexes(std::span<const Frequent> workload);

}  // namespace sheaf::query
