#include "index/kinds/ordered.h"

#include <algorithm>

namespace sheaf::index {
namespace {

using bson::Value;

/// Of predicates on one array that cannot share a search, this many get one each.
constexpr size_t kAlternatives = 8;

std::optional<uint16_t> hint_for(const KeyField& field, Value value,
                                 const bson::Collator* collator) {
  if (value.is_missing()) {
    // A projection keeps what lies on the way to a dotted path, of which the key knows nothing.
    return field.path.size() == 1 ? std::optional(kAbsentHint) : std::nullopt;
  }
  const std::optional<bson::KeyHint> hint = bson::key_hint(value);
  if (!hint || (value.is_string() && collator != nullptr)) {
    return std::nullopt;
  }
  return static_cast<uint16_t>(*hint);
}

std::vector<Constraint> constraints_on(const Demand& demand, const KeyField& field) {
  return find_constraints(demand.conjuncts,
                          [&](std::string_view path) { return path == field.path.dotted(); });
}

void check_key_limit(bson::View limit, std::span<const KeyField> fields) {
  size_t position = 0;
  bool fits = true;
  for (const bson::Field field : limit) {
    fits &= position < fields.size() && fields[position].path.dotted() == field.name;
    ++position;
  }
  if (!limit.empty() && (!fits || position != fields.size())) {
    fail(Code{51174}, "min() and max() must name the fields of the hinted index, {}, in order",
         field_list(fields));
  }
}

std::unique_ptr<const Index> make_ordered(IndexSpec spec) {
  return std::make_unique<OrderedIndex>(std::move(spec));
}

}  // namespace

OrderedIndex::OrderedIndex(IndexSpec spec)
    : Index(std::move(spec)), fields_(parse_key_pattern(this->spec().key)) {}

uint16_t OrderedIndex::encode(std::span<const Value> values, std::string& key) const {
  unsigned tag = 0;
  for (size_t position = 0; position < fields_.size(); ++position) {
    const KeyField& field = fields_[position];
    const Value value = values[position].is_missing() ? Value::null() : values[position];
    if (!field.word.empty()) {
      bson::append_key(key, transform(value));
      continue;
    }
    bson::append_key(key, value, spec().collator, field.direction);
    const std::optional<uint16_t> hint = hint_for(field, values[position], spec().collator);
    if (hint && position < kHintedFields) {
      tag |= *hint << 2 * position;
    } else if (hint != 0) {
      tag = Keys::kFetchTag;
    }
  }
  return static_cast<uint16_t>(tag);
}

void OrderedIndex::emit_keys(bson::View document, Keys& keys) const {
  for_each_combination(fields_, document, keys, [&](std::span<const Value> values) {
    if (spec().sparse && std::ranges::all_of(values, &Value::is_missing)) {
      return;
    }
    keys.scratch.clear();
    const uint16_t tag = encode(values, keys.scratch);
    // A cursor that was planned before the index met an array must not take an item for the whole.
    keys.add(keys.scratch, keys.array_paths().empty() ? tag : Keys::kFetchTag);
  });
}

bson::Document OrderedIndex::key_values(bson::View document, std::string_view key) const {
  Keys keys;
  bson::Builder named;
  for_each_combination(fields_, document, keys, [&](std::span<const Value> values) {
    keys.scratch.clear();
    encode(values, keys.scratch);
    if (keys.scratch != key) {
      return;
    }
    named.clear();
    for (size_t position = 0; position < fields_.size(); ++position) {
      named.append(fields_[position].path.dotted(),
                   values[position].is_missing() ? Value::null() : values[position]);
    }
  });
  return named.finish();
}

std::shared_ptr<RangeAccess> OrderedIndex::plan(
    const Demand& demand, const IndexState& state,
    std::span<const std::vector<Constraint>> constraints,
    std::vector<const expr::Filter*>& used) const {
  const bool same_order = bson::same_collation(spec().collator, demand.collator);
  BoundsBuilder builder(demand, state, spec().collator);
  std::vector<RangeAccess::Column> columns;
  for (const KeyField& field : fields_) {
    const auto adapt = [&](const Constraint& /*constraint*/, Bounds& bounds) {
      return field.word.empty() || transform(bounds);
    };
    columns.push_back(
        {&field, builder.constrain(constraints[columns.size()], adapt),
         same_order && field.word.empty() && !meets_array(state, field.path.dotted())});
  }
  for (const Constraint& constraint : constraints.front()) {
    if (builder.has_chosen(constraint)) {
      used.push_back(constraint.predicate);
    }
  }
  const bool narrows = columns.front().values.has_value();
  const bool multikey = !state.array_paths.empty();
  auto access =
      std::make_shared<RangeAccess>(state, std::move(columns), RangeAccess::Shape{multikey, true});
  builder.report_to(*access);
  if (demand.order != nullptr) {
    access->try_order(*demand.order);
  }
  // With arrays, a filter would hide the other items of the documents that are skipped.
  if (!demand.distinct_path.empty() && same_order &&
      (multikey ? 0 : access->exact.size()) == demand.conjuncts.size()) {
    access->try_skipping(demand.distinct_path);
  }
  const bool complete = !spec().sparse || builder.requires_presence() || access->skips_repeats;
  const bool useful = narrows || access->gives_order || access->skips_repeats;
  return demand.hinted || (complete && useful) ? access : nullptr;
}

void OrderedIndex::offer(const Demand& demand, const IndexState& state, Offers& offers) const {
  std::vector<std::vector<Constraint>> constraints;
  std::vector<const expr::Filter*> used;
  if (!demand.min.empty() || !demand.max.empty()) {
    check_key_limit(demand.min, fields_);
    check_key_limit(demand.max, fields_);
    constraints.resize(fields_.size());
    const std::shared_ptr<RangeAccess> access = plan(demand, state, constraints, used);
    access->restrict_to(demand.min, demand.max, spec().collator);
    offers.accesses.push_back(access);
    return;
  }
  for (const KeyField& field : fields_) {
    constraints.push_back(constraints_on(demand, field));
    if (constraints.front().empty() && !demand.hinted && demand.order == nullptr &&
        demand.distinct_path.empty()) {
      return;
    }
  }
  // Each further round leads with a predicate on the first field that no earlier one could use.
  std::vector<Constraint>& leading = constraints.front();
  for (size_t round = 0; round < std::clamp<size_t>(leading.size(), 1, kAlternatives); ++round) {
    if (round > 0) {
      std::ranges::rotate(leading, leading.begin() + 1);
      if (std::ranges::contains(used, leading.front().predicate)) {
        continue;
      }
    }
    const size_t used_before = used.size();
    std::shared_ptr<RangeAccess> access = plan(demand, state, constraints, used);
    if (access && (round == 0 ||
                   (used.size() > used_before && used[used_before] == leading.front().predicate))) {
      offers.accesses.push_back(std::move(access));
    }
  }
}

std::string OrderedIndex::reason_unused(const Demand& demand, const IndexState& state) const {
  const std::string& first = fields_.front().path.dotted();
  const std::vector<Constraint> leading = constraints_on(demand, fields_.front());
  if (!leading.empty()) {
    BoundsBuilder builder(demand, state, spec().collator);
    if (!builder.constrain(leading)) {
      return bson::same_collation(spec().collator, demand.collator)
                 ? fmt::format("keys cannot narrow this kind of condition on `{}`", first)
                 : "its collation is not the query's, so it orders strings otherwise";
    }
    return spec().sparse && !builder.requires_presence()
               ? fmt::format("it is sparse, and documents without `{}` can match", first)
               : fmt::format("it is {}, so it finds only equal values of `{}`",
                             fields_.front().word, first);
  }
  for (const KeyField& field : fields_) {
    if (!constraints_on(demand, field).empty()) {
      return fmt::format("`{}` is not a prefix of `{}`", field.path.dotted(), field_list(fields_));
    }
  }
  const std::vector<Constraint> near = find_constraints(
      demand.conjuncts, [&](std::string_view path) { return expr::paths_overlap(path, first); });
  if (!near.empty()) {
    return fmt::format("the index is on `{}`, not `{}`", first, near.front().path);
  }
  if (demand.order != nullptr && demand.order->parts().front().path.dotted() == first) {
    return meets_array(state, first) ? fmt::format("`{}` holds arrays, so it gives no order", first)
           : spec().sparse ? "it is sparse, so a sort by it would miss documents"
                           : "its fields, directions or collation do not give the whole sort order";
  }
  return fmt::format("the query has no condition on `{}` that holds for every result", first);
}

std::string OrderedIndex::key_version() const {
  return spec().collator != nullptr ? expr::collation_version() : "";
}

void copy_key_pattern(bson::View specification, bson::Builder& stored) {
  stored.append("key", specification["key"]);
}

const IndexKind kOrderedKind{.name = "ordered",
                             .normalize = copy_key_pattern,
                             .make = make_ordered,
                             .supports_unique = true,
                             .supports_expiry = true,
                             .supports_collation = true};

}  // namespace sheaf::index
