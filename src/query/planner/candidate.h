#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "query/access/collection_scan.h"
#include "query/query.h"

namespace sheaf::query {

using Conditions = std::vector<expr::FilterPointer>;

/// What the front of a pipeline asks of a collection.
struct Request {
  Execution* execution;
  catalog::CollectionPointer collection;
  /// Every result satisfies all of these.
  Conditions conditions;
  /// How many of the last conditions are tested elsewhere, and only help to narrow a search.
  /// A branch of an `$or` gets the conditions that stand beside the `$or` in this way.
  size_t hints_from_outside = 0;
  const bson::Collator* collator = nullptr;
  const expr::SortOrder* order = nullptr;
  /// How many results are read, in that order, if not all.
  std::optional<uint64_t> limit;
  expr::Dependencies needed;
  std::string_view distinct_path;
  /// Whether nothing is asked of the results but their number.
  bool only_counts = false;
  Hints hints;
  /// Indexes that do not exist, to be costed as if they did.
  std::vector<const catalog::CollectionIndex*> imagined;

  bool imagines(const catalog::CollectionIndex* index) const {
    return std::ranges::contains(imagined, index);
  }

  /// The conditions that the plan must test.
  std::span<const expr::FilterPointer> required() const {
    return std::span(conditions).first(conditions.size() - hints_from_outside);
  }
  bool needs_values() const { return needed.whole_document || !needed.paths.empty(); }
  bool needs_scores() const { return needed.text_score || needed.search_score; }
};

/// How much a candidate is expected to read, if it is read to its end.
struct Figures {
  double keys = 0;
  double seeks = 0;
  /// The records that its source finds.
  double hits = 0;
  /// Those of them that pass the key conditions.
  double passed = 0;
  double results = 0;
  /// The part of all this that is done before a limit is reached.
  double share = 1;
  /// Whether its hits are known to come in about the order of their ids.
  bool is_clustered = false;
};

/// One way to answer a Request: light enough to make many, of which only the winner is built.
struct Candidate {
  enum class Shape { kScan, kSearch, kUnion, kIntersection };

  Shape shape;

  // For a search.
  const catalog::CollectionIndex* index = nullptr;
  std::shared_ptr<const index::Access> access;
  std::optional<index::Probe> probe;

  // For a scan.
  storage::Order direction = storage::Order::kForward;
  std::optional<BlockSelection> blocks;

  /// For a union or an intersection.
  std::vector<Candidate> branches;

  /// The conditions by which its source finds records, exactly or not.
  Conditions narrowing;
  /// Those that are still to be tested, on keys and on documents.
  Conditions key_conditions;
  Conditions residual;
  bool fetches = false;
  bool gives_order = false;

  // The planner fills these in.
  Figures figures;
  bool in_record_order = false;
  Estimate source;
  Estimate output;
  /// The part of its cost that comes before the first result.
  double startup = 0;
  /// With the sort that it leaves to be done.
  double cost = 0;

  bool stops_at_limit(const Request& request) const {
    return request.limit && (request.order == nullptr || gives_order);
  }

  /// The search whose hits it passes on, or null.
  const Candidate* leading_search() const {
    return shape == Shape::kSearch         ? this
           : shape == Shape::kIntersection ? &branches.back()
                                           : nullptr;
  }

  /// Visits each index that it reads.
  void for_each_index(FunctionRef<void(const catalog::CollectionIndex&)> visit) const;
};

}  // namespace sheaf::query
