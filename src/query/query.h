#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/collection.h"
#include "query/pipeline.h"
#include "query/stream.h"

namespace sheaf::query {

/// What a command says about the way to its documents.
struct Hints {
  /// An index's name or key pattern, `{$natural: 1}` or `{$natural: -1}`; missing for none.
  bson::Value index;
  bson::View min;
  bson::View max;
};

/// A pipeline over a collection. `find`, `count`, `distinct` and the selection of `update` and
/// `delete` are all put this way.
struct Query {
  /// A command's. It has the collection's collation unless one is given, and `$$NOW` and
  /// `variables`, a `let` document, in scope. It borrows from `arena`. With `kInspect`, its first
  /// stage must be a source that reads no document.
  Query(Execution& execution, const catalog::Name& name, Arena& arena,
        std::optional<bson::View> collation = {}, bson::View variables = {},
        Host::Use use = Host::Use::kRead);
  /// One inside a stage of another, whose collation and variables it has.
  Query(const Parsing& outer, const catalog::Name& name);

  /// Parses an array of stages onto the end.
  void add_stages(bson::View specification) { parse_pipeline(specification, parsing, stages); }
  /// Adds `filter`, unless it matches everything.
  void add_filter(expr::FilterPointer filter);

  Parsing parsing;
  /// What stores the documents, behind any views. Null if that does not exist.
  catalog::CollectionPointer collection;
  /// Its name, if there are views in between.
  std::optional<catalog::Name> source_name;
  /// Starts as the stages of those views.
  Pipeline stages;
  Hints hints;
};

struct UnusedIndex {
  std::string name;
  std::string reason;
};

/// The outcome of planning.
struct Choice {
  Plan plan;
  /// The last index that the plan reads, or null.
  const catalog::CollectionIndex* index = nullptr;
  /// What the plan's source has to satisfy; null if there is no filter.
  expr::FilterPointer filter;
  /// These two are filled only on request. The rejected plans come cheapest first.
  std::vector<Plan> rejected;
  std::vector<UnusedIndex> unused_indexes;
};

enum class Detail { kWinner, kRivals };

/// Rewrites the pipeline, and finds the cheapest way to its documents. The winner is the same at
/// either `detail`. Several threads may plan at once.
Choice choose_plan(const Query& query, Detail detail = Detail::kWinner);

/// Plans and runs a query to its end. Each row is valid during its visit.
void run_query(const Query& query, FunctionRef<void(const Row&)> visit);

}  // namespace sheaf::query
