#include "query/advisor/proposals.h"

#include <algorithm>

#include "index/bounds.h"
#include "index/bounds_builder.h"
#include "index/key_pattern.h"
#include "index/kinds.h"
#include "query/planner/enumerate.h"
#include "query/planner/estimator.h"

namespace sheaf::query {
namespace {

/// Further fields seldom pay for their bytes.
constexpr size_t kMostFields = 5;
/// Nobody wants more indexes than this for one `$or`.
constexpr size_t kMostForOneQuery = 4;

struct Narrowed {
  std::string path;
  bool is_equality;
  double documents;
};

/// The paths that bounds can narrow, equalities first, and then by how few documents they leave.
std::vector<Narrowed> narrowed_paths(const Request& request, Estimator& estimator) {
  std::vector<Narrowed> paths;
  const auto any = [](std::string_view /*path*/) { return true; };
  for (const index::Constraint& constraint : index::find_constraints(request.conditions, any)) {
    const std::optional<index::Bounds> bounds =
        index::bounds_of(*constraint.predicate, {.collator = request.collator});
    // A regex without a fixed start has bounds that hold every string.
    const bool is_loose = constraint.predicate->kind() == expr::Filter::Kind::kRegex && bounds &&
                          bounds->values.contains("") &&
                          bounds->values.contains("\xF4\x8F\xBF\xBF");
    if (bounds && !is_loose && !std::ranges::contains(paths, constraint.path, &Narrowed::path)) {
      paths.push_back(
          {constraint.path, bounds->values.is_point(), estimator.count({&constraint.conjunct, 1})});
    }
  }
  std::ranges::stable_sort(paths, {},
                           [](auto& path) { return std::pair(!path.is_equality, path.documents); });
  return paths;
}

/// Collects a key pattern, and leaves out any field with which documents could not be indexed.
class KeyBuilder {
 public:
  explicit KeyBuilder(const catalog::Sample& sample) : sample_(sample) {}

  void add(std::string_view path, bson::Direction direction) {
    if (key_.view().contains(path) || key_.view().count() == kMostFields || path.empty() ||
        path.contains('$')) {
      return;
    }
    bson::Builder longer;
    longer.append_all(key_).append(path, static_cast<int32_t>(direction));
    if (!meets_parallel_arrays(longer.view())) {
      key_ = longer.finish();
    }
  }

  bson::Document finish() { return std::move(key_); }

 private:
  bool meets_parallel_arrays(bson::View key) const {
    const std::vector<index::KeyField> fields = index::parse_key_pattern(key);
    index::Keys keys;
    try {
      for (const bson::View document : sample_.documents) {
        keys.clear();
        index::for_each_combination(fields, document, keys, [](auto /*values*/) {});
      }
    } catch (const Error&) {
      return true;
    }
    return false;
  }

  const catalog::Sample& sample_;
  bson::Document key_;
};

bson::Document make_key(const Request& request, const expr::SortOrder* order) {
  Estimator estimator(request);
  const std::vector<Narrowed> paths = narrowed_paths(request, estimator);
  KeyBuilder key(estimator.sample());
  auto path = paths.begin();
  for (; path != paths.end() && path->is_equality; ++path) {
    key.add(path->path, bson::Direction::kAscending);
  }
  if (order != nullptr &&
      std::ranges::none_of(order->parts(), [](auto& part) { return part.metadata != nullptr; })) {
    for (const expr::SortOrder::Part& part : order->parts()) {
      key.add(part.path.dotted(), part.direction);
    }
  }
  for (; path != paths.end(); ++path) {
    key.add(path->path, bson::Direction::kAscending);
  }
  key.add(request.distinct_path, bson::Direction::kAscending);
  return key.finish();
}

/// The keys `{path: KIND}`, of the kinds with that `advice`, that can narrow `request`.
std::vector<bson::Document> keys_of_kinds(const Request& request, std::string_view path,
                                          index::IndexKind::Advice advice) {
  std::vector<bson::Document> keys;
  for (const index::IndexKind* kind : index::named_kinds()) {
    if (kind->advice != advice || path.contains('$')) {
      continue;
    }
    bson::Document key = bson::document({{path, kind->name}});
    const bson::Document stored = index::normalize_specification(
        bson::document({{"key", key}, {"name", kind->name}}), nullptr);
    Arena arena;
    const std::unique_ptr<const index::Index> index = index::make_index(stored, arena);
    const index::IndexState state;
    index::Offers offers;
    index->offer(demand_of(request), state, offers);
    if (!offers.accesses.empty() || offers.block_filter) {
      keys.push_back(std::move(key));
    }
  }
  return keys;
}

std::vector<bson::Document> single_keys(const Request& request) {
  std::vector<bson::Document> keys{make_key(request, request.order)};
  if (request.order != nullptr) {
    keys.push_back(make_key(request, nullptr));
  }
  for (const expr::FilterPointer& condition : request.conditions) {
    const std::string_view path = index::tested_path(*condition).value_or("");
    // Where ordered keys can narrow, they do so exactly, and in less space.
    if (!path.empty() && !keys.front().view().contains(path)) {
      std::ranges::move(keys_of_kinds(request, path, index::IndexKind::Advice::kWhereKeysFail),
                        std::back_inserter(keys));
    }
  }
  std::erase_if(keys, [](const bson::Document& key) { return key.view().empty(); });
  return keys;
}

/// Empty unless an index can narrow every branch.
Proposal keys_for_branches(const Request& request, const expr::Filter& disjunction) {
  Proposal keys;
  for (const expr::FilterPointer& branch : disjunction.children()) {
    request.execution->interrupt().check();
    Request inner = branch_request(request, branch);
    inner.conditions.resize(inner.required().size());
    inner.hints_from_outside = 0;
    const std::vector<bson::Document> own = single_keys(inner);
    if (!own.empty() && std::ranges::none_of(
                            keys, [&](const auto& key) { return bson::equal(key, own.front()); })) {
      keys.push_back(own.front());
    }
    if (own.empty() || keys.size() > kMostForOneQuery) {
      return {};
    }
  }
  return keys;
}

}  // namespace

std::vector<Proposal> propose_indexes(const Request& request) {
  std::vector<Proposal> proposals;
  for (bson::Document& key : single_keys(request)) {
    proposals.push_back({std::move(key)});
  }
  for (const expr::FilterPointer& condition : request.conditions) {
    if (condition->kind() == expr::Filter::Kind::kOr) {
      proposals.push_back(keys_for_branches(request, *condition));
    }
  }
  std::erase_if(proposals, [](const Proposal& proposal) { return proposal.empty(); });
  return proposals;
}

std::vector<bson::Document> propose_block_indexes(const Request& request, std::string_view path) {
  return keys_of_kinds(request, path, index::IndexKind::Advice::kToSaveSpace);
}

}  // namespace sheaf::query
