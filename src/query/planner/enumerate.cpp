#include "query/planner/enumerate.h"

#include <algorithm>

#include "bson/json.h"
#include "catalog/index_list.h"
#include "index/bounds.h"

namespace sheaf::query {
namespace {

using catalog::CollectionIndex;
using Kind = expr::Filter::Kind;
using Shape = Candidate::Shape;

/// Each bounds a number that would otherwise grow with the square of a query's size.
constexpr size_t kMostOuterConditions = 16;
constexpr size_t kMostIntersected = 6;

bool has(const Conditions& conditions, const expr::FilterPointer& condition) {
  return std::ranges::contains(conditions, condition);
}

bool needs_index(const expr::FilterPointer& condition) {
  return contains(*condition, Kind::kText);
}

bool is_covered(const index::Access& access, const expr::Dependencies& read) {
  return !read.whole_document && std::ranges::all_of(read.paths, [&](const std::string& path) {
    return access.covers(path);
  });
}

std::optional<Candidate> make_search(const Request& request, const CollectionIndex& index,
                                     std::shared_ptr<const index::Access> access) {
  Candidate search{.shape = Shape::kSearch, .index = &index, .narrowing = access->narrowing};
  for (const expr::FilterPointer& condition : request.required()) {
    if (has(access->exact, condition)) {
      continue;
    }
    if (needs_index(condition)) {
      return std::nullopt;
    }
    expr::Dependencies read;
    condition->add_dependencies(read);
    const bool on_keys = !read.paths.empty() && is_covered(*access, read);
    (on_keys ? search.key_conditions : search.residual).push_back(condition);
  }
  search.gives_order = access->gives_order;
  search.fetches = !search.residual.empty() || !access->refining_stage().empty() ||
                   !is_covered(*access, request.needed);
  search.access = std::move(access);
  return search;
}

const CollectionIndex& hinted_index(const Request& request) {
  std::vector<const CollectionIndex*> named =
      catalog::select_indexes(*request.collection, request.hints.index);
  std::erase_if(named, [](const CollectionIndex* index) { return index->spec().hidden; });
  if (named.size() != 1) {
    fail(Code::kBadValue, "{}: {}",
         named.empty() ? "hint provided does not correspond to an existing index"
                       : "several indexes have this key pattern, so hint one by its name",
         bson::to_display(request.hints.index));
  }
  if (const char* reason = obstacle(request, *named.front())) {
    fail(Code::kBadValue, "the hinted index {} cannot be used: {}", named.front()->spec().name,
         reason);
  }
  return *named.front();
}

void add_offers(const Request& request, const index::Demand& demand, const CollectionIndex& index,
                Offered& offered) {
  index::Offers offers;
  index.kind->offer(demand, index.state(), offers);
  for (std::shared_ptr<const index::Access>& access : offers.accesses) {
    if (std::optional<Candidate> search = make_search(request, index, std::move(access))) {
      offered.searches.push_back(std::move(*search));
    }
  }
  if (offers.block_filter) {
    offered.blocks.push_back({&index, std::move(offers.block_filter)});
  }
}

uint64_t count_blocks(std::span<const storage::RecordRange> ranges, uint64_t granularity) {
  uint64_t blocks = 0;
  for (const storage::RecordRange& range : ranges) {
    blocks += range.empty()
                  ? 0
                  : (range.end.value - 1) / granularity - range.begin.value / granularity + 1;
  }
  return blocks;
}

/// `first` is read into a set, through which the hits of `second` must pass.
Candidate intersect(const Request& request, Candidate first, Candidate second) {
  Candidate both{.shape = Shape::kIntersection, .narrowing = first.narrowing};
  both.narrowing.append_range(second.narrowing);
  for (const expr::FilterPointer& condition : second.residual) {
    if (has(first.residual, condition)) {
      both.residual.push_back(condition);
    }
  }
  both.gives_order = second.gives_order;
  both.fetches =
      !both.residual.empty() || request.needs_values() || !second.access->refining_stage().empty();
  for (Candidate* branch : {&first, &second}) {
    branch->residual.clear();
    branch->fetches = false;
    both.branches.push_back(std::move(*branch));
  }
  return both;
}

bool can_intersect(const Candidate& one, const Candidate& other) {
  const auto adds_to = [](const Candidate& adding, const Candidate& base) {
    return std::ranges::any_of(adding.narrowing,
                               [&](auto& added) { return !has(base.narrowing, added); });
  };
  return adds_to(one, other) && adds_to(other, one);
}

/// The searches that could narrow one that alone can answer `$text`, and so are no candidates.
std::vector<Candidate> searches_beside_text(const Request& request) {
  Request rest = request;
  std::erase_if(rest.conditions, needs_index);
  rest.hints_from_outside = 0;
  rest.order = nullptr;
  return collect_offers(rest, Detail::kRivals).searches;
}

}  // namespace

std::optional<storage::Order> natural_order(const Hints& hints) {
  const bson::Value direction =
      hints.index.is_document() ? hints.index.as_view()["$natural"] : bson::Value();
  if (direction.is_missing()) {
    return std::nullopt;
  }
  const int64_t sign = direction.to_exact_integer().value_or(0);
  if ((sign != 1 && sign != -1) || hints.index.as_view().count() != 1) {
    fail(Code::kBadValue, "$natural stands alone, and is 1 or -1");
  }
  return sign == 1 ? storage::Order::kForward : storage::Order::kBackward;
}

const char* obstacle(const Request& request, const CollectionIndex& index) {
  const index::IndexSpec& spec = index.spec();
  if (!index.is_ready()) {
    return "it is still being built";
  }
  if (index.is_stale) {
    return "it was built with other language libraries, and awaits a rebuild";
  }
  if (spec.hidden) {
    return "it is hidden";
  }
  // As in MongoDB, a hint gives whatever the index holds.
  if (spec.partial_filter && request.hints.index.is_missing() &&
      !index::implies(
          request.conditions, *spec.partial_filter,
          {.collator = spec.collator,
           .collation_agrees = bson::same_collation(spec.collator, request.collator)})) {
    return "it is partial, and the query does not imply its filter";
  }
  return nullptr;
}

index::Demand demand_of(const Request& request) {
  return {.conjuncts = request.conditions,
          .collator = request.collator,
          .order = request.order,
          .limit = request.limit,
          .needed = &request.needed,
          .distinct_path = request.distinct_path,
          .hinted = request.hints.index.is_present(),
          .min = request.hints.min,
          .max = request.hints.max};
}

bool is_unique_lookup(const Candidate& candidate) {
  return candidate.shape == Shape::kSearch && candidate.access->is_point &&
         candidate.index->is_unique();
}

Offered collect_offers(const Request& request, Detail detail) {
  Offered offered;
  const index::Demand demand = demand_of(request);
  if (demand.hinted) {
    if (!natural_order(request.hints)) {
      add_offers(request, demand, hinted_index(request), offered);
    }
    return offered;
  }
  for (const CollectionIndex& index : request.collection->indexes()) {
    if (obstacle(request, index) == nullptr) {
      add_offers(request, demand, index, offered);
    }
    if (detail == Detail::kWinner && std::ranges::any_of(offered.searches, is_unique_lookup)) {
      return offered;
    }
  }
  for (const CollectionIndex* index : request.imagined) {
    add_offers(request, demand, *index, offered);
  }
  return offered;
}

std::optional<Candidate> make_scan(const Request& request) {
  if (std::ranges::any_of(request.conditions, needs_index)) {
    return std::nullopt;
  }
  return Candidate{.shape = Shape::kScan,
                   .direction = natural_order(request.hints).value_or(storage::Order::kForward),
                   .residual = request.conditions};
}

Candidate skip_blocks(const Request& request, Candidate scan, std::span<const BlockOffer> offers) {
  const storage::Transaction& transaction = request.execution->transaction();
  uint64_t granularity = UINT64_MAX;
  for (const BlockOffer& offer : offers) {
    granularity = std::min(granularity, offer.filter->granularity());
  }
  BlockSelection& blocks = scan.blocks.emplace();
  blocks.ranges = {storage::RecordCursor(transaction, request.collection->documents()).extent()};
  blocks.granularity = granularity;
  blocks.blocks_total = count_blocks(blocks.ranges, granularity);
  for (const BlockOffer& offer : offers) {
    blocks.ranges = offer.filter->narrow(transaction, blocks.ranges);
    blocks.narrowings.push_back({offer.index, count_blocks(blocks.ranges, granularity)});
  }
  return scan;
}

Request branch_request(const Request& request, const expr::FilterPointer& branch) {
  Request inner{.execution = request.execution,
                .collection = request.collection,
                .conditions = expr::conjuncts(branch),
                .collator = request.collator,
                .needed = {.text_score = request.needed.text_score,
                           .search_score = request.needed.search_score},
                .hints = {request.hints.index},
                .imagined = request.imagined};
  for (const expr::FilterPointer& outer : request.conditions) {
    if (inner.hints_from_outside < kMostOuterConditions && outer->kind() != Kind::kOr &&
        !needs_index(outer)) {
      inner.conditions.push_back(outer);
      ++inner.hints_from_outside;
    }
  }
  return inner;
}

std::optional<Candidate> make_union(const Request& request, const expr::FilterPointer& disjunction,
                                    std::vector<Candidate> branches) {
  Candidate any{
      .shape = Shape::kUnion, .branches = std::move(branches), .narrowing = {disjunction}};
  std::ranges::remove_copy(request.required(), std::back_inserter(any.residual), disjunction);
  if (std::ranges::any_of(any.residual, needs_index)) {
    return std::nullopt;
  }
  // Of rows for one record the first stays, and only this branch's has a score.
  std::ranges::stable_partition(any.branches, [](const Candidate& branch) {
    return std::ranges::any_of(branch.narrowing, needs_index);
  });
  any.fetches = !any.residual.empty() || request.needs_values();
  return any;
}

std::vector<Candidate> make_intersections(const Request& request,
                                          std::span<const Candidate> candidates) {
  std::vector<const Candidate*> searches;
  for (const Candidate& candidate : candidates) {
    if (candidate.shape == Shape::kSearch && !candidate.access->skips_repeats) {
      searches.push_back(&candidate);
    }
  }
  std::ranges::stable_sort(searches, {},
                           [](const Candidate* search) { return search->figures.hits; });
  searches.resize(std::min(searches.size(), kMostIntersected));

  std::vector<Candidate> pairs;
  for (size_t later = 0; later < searches.size(); ++later) {
    const Candidate& larger = *searches[later];
    if (!larger.access->refining_stage().empty()) {
      for (Candidate& other : searches_beside_text(request)) {
        pairs.push_back(intersect(request, std::move(other), larger));
      }
      continue;
    }
    for (const Candidate* smaller : std::span(searches).first(later)) {
      if (can_intersect(*smaller, larger) && smaller->access->refining_stage().empty()) {
        pairs.push_back(smaller->gives_order ? intersect(request, larger, *smaller)
                                             : intersect(request, *smaller, larger));
      }
    }
  }
  return pairs;
}

}  // namespace sheaf::query
