#include "index/bounds_builder.h"

#include <algorithm>

namespace sheaf::index {
namespace {

using expr::Filter;
using Kind = Filter::Kind;

std::string joined_path(const std::string& outer, std::string_view inner) {
  return outer.empty()   ? std::string(inner)
         : inner.empty() ? outer
                         : outer + "." + std::string(inner);
}

/// `around` describes what encloses `filter`.
void collect(const Filter& filter, const Constraint& around,
             FunctionRef<bool(std::string_view)> wanted, std::vector<Constraint>& found) {
  const bool encloses =
      filter.kind() == Kind::kElementFields || filter.kind() == Kind::kElementValue;
  if (encloses || filter.kind() == Kind::kAnd || filter.kind() == Kind::kExpression) {
    Constraint inner = around;
    inner.forbids_arrays |= filter.kind() == Kind::kExpression;
    if (encloses) {
      // An array directly inside an array is one key, which says nothing about its items.
      if (filter.path().dotted().empty()) {
        return;
      }
      inner.path = joined_path(around.path, filter.path().dotted());
      inner.enclosures.push_back({&filter, inner.path.size()});
    }
    for (const expr::FilterPointer& child : filter.children()) {
      collect(*child, inner, wanted, found);
    }
    return;
  }
  const std::optional<std::string_view> path = tested_path(filter);
  if (path && (around.path.empty() ? wanted(*path) : wanted(joined_path(around.path, *path)))) {
    Constraint& constraint = found.emplace_back(around);
    constraint.path = joined_path(around.path, *path);
    constraint.predicate = &filter;
  }
}

/// The length of the longest path at which both `one` and `other` pass through an array, or 0.
size_t shared_array_length(const IndexState& state, std::string_view one, std::string_view other) {
  size_t longest = 0;
  for (const std::string& path : state.array_paths) {
    if (path == IndexState::kAnyPath) {
      return one == other ? one.size() : 0;  // Only a wildcard field can have so many.
    }
    if (expr::path_starts_with(one, path) && expr::path_starts_with(other, path)) {
      longest = std::max(longest, path.size());
    }
  }
  return longest;
}

bool has_numeral_step(const std::string& path) {
  return std::ranges::any_of(expr::Path(path).steps(), [](const expr::Path::Step& step) {
    return step.position.has_value();
  });
}

void add_once(std::vector<expr::FilterPointer>& filters, const expr::FilterPointer& filter) {
  if (!std::ranges::contains(filters, filter)) {
    filters.push_back(filter);
  }
}

}  // namespace

std::vector<Constraint> find_constraints(std::span<const expr::FilterPointer> conjuncts,
                                         FunctionRef<bool(std::string_view)> wanted) {
  std::vector<Constraint> found;
  for (const expr::FilterPointer& conjunct : conjuncts) {
    collect(*conjunct, {.conjunct = conjunct}, wanted, found);
  }
  if (found.size() > 1) {
    std::ranges::stable_partition(found, [](const Constraint& constraint) {
      return constraint.predicate->kind() == Kind::kEqual;
    });
  }
  return found;
}

bool meets_array(const IndexState& state, std::string_view path) {
  return shared_array_length(state, path, path) > 0;
}

BoundsBuilder::BoundsBuilder(const Demand& demand, const IndexState& state,
                             const bson::Collator* collator)
    : state_(state),
      traits_{.collator = collator,
              .collation_agrees = bson::same_collation(collator, demand.collator)} {}

std::optional<Bounds> BoundsBuilder::bounds_for(const Constraint& constraint) const {
  KeyTraits traits = traits_;
  traits.multikey = meets_array(state_, constraint.path);
  traits.nulls_are_loose = traits.multikey && constraint.path.contains('.');
  if (traits.multikey && constraint.forbids_arrays) {
    return std::nullopt;
  }
  std::optional<Bounds> bounds = bounds_of(*constraint.predicate, traits);
  if (!bounds) {
    return std::nullopt;
  }
  bounds->exact &= constraint.predicate == constraint.conjunct.get();
  const bool negates = traits.multikey && expr::contains(*constraint.predicate, Kind::kNot);
  if (traits.nulls_are_loose && has_numeral_step(constraint.path)) {
    // Keys follow only the numbered item, while a filter also tries the numeral on all the others.
    bounds->exact = false;
    return negates || bounds->values.contains(bson::Value::null()) ? std::nullopt : bounds;
  }
  if (negates && !constraint.enclosures.empty()) {
    // The item that satisfies it may be an array, or lack the field, and be keyed accordingly.
    const IntervalSet loose(Interval::closed(bson::Value::undefined(), bson::Value::null()));
    bounds->values = bounds->values.united_with(loose);
  }
  return bounds;
}

bool BoundsBuilder::is_compatible(const Constraint& candidate) const {
  return std::ranges::all_of(chosen_, [&](const Constraint* chosen) {
    const size_t shared = shared_array_length(state_, chosen->path, candidate.path);
    const size_t common = std::min(chosen->enclosures.size(), candidate.enclosures.size());
    size_t enclosed = 0;
    for (size_t depth = 0;
         depth < common && chosen->enclosures[depth].filter == candidate.enclosures[depth].filter;
         ++depth) {
      enclosed = chosen->enclosures[depth].path_length;
    }
    return shared <= enclosed;
  });
}

std::optional<IntervalSet> BoundsBuilder::constrain(std::span<const Constraint> constraints,
                                                    Adapter adapt) {
  std::optional<IntervalSet> values;
  for (const Constraint& constraint : constraints) {
    std::optional<Bounds> bounds =
        is_compatible(constraint) ? bounds_for(constraint) : std::nullopt;
    const bool present = bounds && (constraint.predicate->kind() == Kind::kExists ||
                                    !bounds->values.contains(bson::Value::null()));
    if (!bounds || !adapt(constraint, *bounds)) {
      continue;
    }
    chosen_.push_back(&constraint);
    requires_presence_ |= present;
    if (bounds->exact) {
      exact_.push_back(constraint.conjunct);
    }
    values = values ? values->intersected_with(bounds->values) : std::move(bounds->values);
  }
  if (!seeking_count_ && !(values && values->has_only_points())) {
    seeking_count_ = chosen_.size();
  }
  return values;
}

std::optional<IntervalSet> BoundsBuilder::constrain(std::span<const Constraint> constraints) {
  return constrain(constraints, [](const Constraint&, Bounds&) { return true; });
}

bool BoundsBuilder::has_chosen(const Constraint& constraint) const {
  return std::ranges::contains(chosen_, &constraint);
}

void BoundsBuilder::report_to(Access& access) {
  for (size_t index = 0; index < chosen_.size(); ++index) {
    add_once(access.narrowing, chosen_[index]->conjunct);
    if (seeking_count_ && *seeking_count_ < chosen_.size() && index < *seeking_count_) {
      add_once(access.seeking, chosen_[index]->conjunct);
    }
  }
  access.exact = std::move(exact_);
}

}  // namespace sheaf::index
