#include "query/advisor/review.h"

#include <algorithm>

#include "index/key_pattern.h"
#include "index/kinds.h"
#include "query/stages/slice.h"

namespace sheaf::query {
namespace {

using catalog::Collection;
using catalog::CollectionIndex;

bool any_document(Execution& execution, const Collection& collection, std::string_view path,
                  bson::Field test) {
  const bson::Document filter = bson::document({{path, bson::document({test})}});
  Arena arena;
  Query query(execution, collection.name(), arena);
  query.add_filter(expr::parse_filter(filter, query.parsing.scope));
  query.stages.push_back(std::make_shared<LimitStage>(1));
  bool found = false;
  run_query(query, [&](const Row& /*row*/) { found = true; });
  return found;
}

/// The paths that an index reads, as far as they can be named.
std::vector<std::string_view> paths_of(const index::IndexSpec& spec) {
  std::vector<std::string_view> paths;
  const bson::Value weights = spec.document["weights"];
  for (const bson::View fields :
       {spec.key, weights.is_document() ? weights.as_view() : bson::View()}) {
    for (const bson::Field field : fields) {
      const std::string_view path = field.name.substr(0, field.name.find(".$**"));
      if (!path.starts_with("_fts") && !path.starts_with('$')) {
        paths.push_back(path);
      }
    }
  }
  return paths;
}

/// Whether it only speeds queries up, for all documents, so that another can stand in for it.
bool is_plain(const CollectionIndex& index) {
  const index::IndexSpec& spec = index.spec();
  return &index::kind_of(spec.key) == &index::kOrderedKind && !spec.sparse &&
         !spec.partial_filter && !spec.hidden && index.is_ready();
}

bool is_prefix_of(const CollectionIndex& shorter, const CollectionIndex& longer) {
  const std::vector<index::KeyField> first = index::parse_key_pattern(shorter.spec().key);
  const std::vector<index::KeyField> second = index::parse_key_pattern(longer.spec().key);
  if (first.size() >= second.size() || !is_plain(shorter) || !is_plain(longer) ||
      !bson::same_collation(shorter.spec().collator, longer.spec().collator)) {
    return false;
  }
  const bool reversed = first.front().direction != second.front().direction;
  return std::equal(first.begin(), first.end(), second.begin(),
                    [&](const auto& one, const auto& other) {
                      return one.path.dotted() == other.path.dotted() &&
                             (one.direction != other.direction) == reversed;
                    });
}

std::string fault_of(Execution& execution, const Collection& collection,
                     const CollectionIndex& index, bool has_been_queried) {
  const index::IndexSpec& spec = index.spec();
  for (const std::string_view path : paths_of(spec)) {
    if (std::optional<std::string> fault = fault_of_path(execution, collection, path)) {
      return std::move(*fault);
    }
  }
  if (spec.expire_after_seconds) {
    const std::string_view path = spec.key.front().name;
    return any_document(execution, collection, path, {"$type", "date"})
               ? ""
               : fmt::format("`{}` holds no dates, so nothing will expire", path);
  }
  if (index.is_unique()) {
    return "";
  }
  for (const CollectionIndex& other : collection.indexes()) {
    if (is_prefix_of(index, other)) {
      return fmt::format("it is a prefix of {}, which can serve its queries", other.spec().name);
    }
  }
  return has_been_queried && index.usage->uses == 0 ? "no recorded query has used it" : "";
}

}  // namespace

std::optional<std::string> fault_of_path(Execution& execution, const Collection& collection,
                                         std::string_view path) {
  return any_document(execution, collection, path, {"$exists", true})
             ? std::nullopt
             : std::optional(fmt::format("no document has `{}`", path));
}

std::vector<UnusedIndex> review_indexes(Execution& execution, const Collection& collection,
                                        bool has_been_queried) {
  std::vector<UnusedIndex> faults;
  if (execution.transaction().size_of(collection.documents()).entries == 0) {
    return faults;
  }
  for (const CollectionIndex& index : collection.indexes()) {
    if (std::string fault = fault_of(execution, collection, index, has_been_queried);
        !fault.empty()) {
      faults.push_back({std::string(index.spec().name), std::move(fault)});
    }
  }
  return faults;
}

}  // namespace sheaf::query
