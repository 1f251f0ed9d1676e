#include "index/bounds.h"

#include <algorithm>
#include <cmath>

namespace sheaf::index {
namespace {

using bson::Rank;
using bson::Type;
using bson::Value;
using expr::Filter;
using Kind = Filter::Kind;

/// All values that a range comparison with a value of this rank can match. NaN is not among them.
std::optional<Interval> bracket_of(Rank rank) {
  const Value least_binary = Value::borrow(Type::kBinary, {"\0\0\0\0\0", 5});
  const Value least_id = Value::borrow(Type::kObjectId, {"\0\0\0\0\0\0\0\0\0\0\0\0", 12});
  const auto up_to = [](Value least, Value least_of_next_rank) {
    return Interval{{least, false}, {least_of_next_rank, false}};
  };
  switch (rank) {
    case Rank::kNull:
      return Interval::point(Value::null());
    case Rank::kNumber:
      return Interval::closed(-HUGE_VAL, HUGE_VAL);
    case Rank::kString:
      return up_to("", bson::View());
    case Rank::kDocument:
      return up_to(bson::View(), Value::array({}));
    case Rank::kBinary:
      return up_to(least_binary, least_id);
    case Rank::kObjectId:
      return Interval::closed(least_id, *bson::ObjectId::from_hex("ffffffffffffffffffffffff"));
    case Rank::kBool:
      return Interval::closed(false, true);
    case Rank::kDate:
      return Interval::closed(Value::date(INT64_MIN), Value::date(INT64_MAX));
    case Rank::kTimestamp:
      return Interval::closed(Value::timestamp(0), Value::timestamp(UINT64_MAX));
    default:
      return std::nullopt;
  }
}

bool keys_can_compare(Value value, const KeyTraits& traits) {
  return traits.collation_agrees ||
         (value.rank() != Rank::kString && !value.is_document() && !value.is_array());
}

/// Adds the keys of documents that equal `value`, and says whether only those have them.
bool add_equal(Value value, const KeyTraits& traits, std::vector<Interval>& intervals) {
  intervals.push_back(Interval::point(value, traits.collator));
  if (value.is_array()) {
    // An array is keyed by its items, and an empty one as undefined.
    const bson::View items = value.as_view();
    intervals.push_back(
        Interval::point(items.empty() ? Value::undefined() : items.front().value, traits.collator));
    return false;
  }
  return !(value.is_null() && traits.nulls_are_loose);
}

/// The text with which every match of an anchored pattern starts, and whether that is all it asks.
std::pair<std::string, bool> literal_prefix(bson::Regex regex) {
  constexpr std::string_view kSpecial = "\\^$.[()?*+{";
  std::string_view rest = regex.pattern;
  const bool anchored = rest.starts_with('^') || rest.starts_with("\\A");
  if (!anchored || regex.options.find_first_of("imx") != std::string_view::npos ||
      rest.contains('|')) {
    return {"", false};
  }
  rest.remove_prefix(rest.front() == '^' ? 1 : 2);
  std::string prefix;
  while (!rest.empty()) {
    const bool escaped =
        rest.size() > 1 && rest[0] == '\\' && std::ispunct(static_cast<uint8_t>(rest[1])) != 0;
    if (!escaped && kSpecial.contains(rest.front())) {
      break;
    }
    prefix.push_back(rest[escaped ? 1 : 0]);
    rest.remove_prefix(escaped ? 2 : 1);
  }
  // What follows may make the last character optional: a quantifier, perhaps after a comment or an
  // empty quotation. And the last byte must have a successor that is UTF-8.
  bool shorten = rest.find_first_of("?*{") == 0 || rest.starts_with("(?#") ||
                 rest.starts_with("\\E") || rest.starts_with("\\Q");
  bool whole = rest.empty() || rest == ".*";
  while (!prefix.empty() && (shorten || prefix.back() == '\x7F' || prefix.back() == '\xBF')) {
    shorten = (prefix.back() & 0xC0) == 0x80;
    prefix.pop_back();
    whole = false;
  }
  return {prefix, whole};
}

bool add_regex(Value regex, const KeyTraits& traits, std::vector<Interval>& intervals) {
  intervals.push_back(Interval::point(regex));
  const auto [prefix, whole] = literal_prefix(regex.as_regex());
  if (prefix.empty() || traits.collator != nullptr) {
    intervals.push_back(*bracket_of(Rank::kString));
    return false;
  }
  std::string successor = prefix;
  ++successor.back();
  intervals.push_back({{prefix, false}, {successor, false}});
  return whole;
}

std::optional<Bounds> bounds_of_values(std::span<const Value> values,
                                       std::span<const expr::FilterPointer> regexes,
                                       const KeyTraits& traits) {
  std::vector<Interval> intervals;
  bool exact = true;
  for (const Value value : values) {
    if (!keys_can_compare(value, traits)) {
      return std::nullopt;
    }
    exact &= add_equal(value, traits, intervals);
  }
  for (const expr::FilterPointer& regex : regexes) {
    exact &= add_regex(regex->operand(), traits, intervals);
  }
  return Bounds{IntervalSet(std::move(intervals)), exact};
}

std::optional<Bounds> bounds_of_range(const Filter& filter, const KeyTraits& traits) {
  const Value operand = filter.operand();
  const bool upward = filter.kind() == Kind::kGreater || filter.kind() == Kind::kGreaterOrEqual;
  const bool inclusive =
      filter.kind() == Kind::kGreaterOrEqual || filter.kind() == Kind::kLessOrEqual;
  if (operand.is(Type::kMinKey) || operand.is(Type::kMaxKey)) {
    return Bounds{IntervalSet::everything(), false};
  }
  std::optional<Interval> range =
      operand.is_nan() ? Interval::point(operand) : bracket_of(operand.rank());
  if (!range || !keys_can_compare(operand, traits)) {
    return std::nullopt;
  }
  (upward ? range->low : range->high) = Edge(operand, upward != inclusive, traits.collator);
  return Bounds{IntervalSet(std::move(*range)), !(operand.is_null() && traits.nulls_are_loose)};
}

std::optional<Bounds> bounds_of_types(std::span<const Value> numbers) {
  std::vector<Interval> intervals;
  for (const Value number : numbers) {
    const Rank rank = bson::rank_of(*bson::type_from_number(number.as_integer()));
    std::optional<Interval> bracket = bracket_of(rank);
    if (!bracket) {
      return std::nullopt;
    }
    if (rank == Rank::kNumber) {
      bracket->low = Edge(std::nan(""), false);
    }
    intervals.push_back(std::move(*bracket));
  }
  return Bounds{IntervalSet(std::move(intervals)), false};
}

std::optional<Bounds> bounds_of_negation(const Filter& negated, const KeyTraits& traits) {
  const IntervalSet null(Interval::point(Value::null()));
  if (negated.kind() == Kind::kExists) {
    return Bounds{null, false};
  }
  const std::optional<Bounds> inner = bounds_of(negated, traits);
  if (!inner || !inner->exact) {
    return std::nullopt;
  }
  // One key outside the bounds does not show that all of a document's keys are.
  return Bounds{inner->values.complement(), !traits.multikey};
}

std::optional<Bounds> bounds_of_junction(const Filter& filter, const KeyTraits& traits) {
  const bool all = filter.kind() == Kind::kAnd;
  if (all && traits.multikey) {
    return std::nullopt;  // Each child may be satisfied by another key.
  }
  Bounds joined{all ? IntervalSet::everything() : IntervalSet(), true};
  std::vector<Interval> any;
  for (const expr::FilterPointer& child : filter.children()) {
    const std::optional<Bounds> bounds = bounds_of(*child, traits);
    if (!bounds) {
      return std::nullopt;
    }
    joined.exact &= bounds->exact;
    if (all) {
      joined.values = joined.values.intersected_with(bounds->values);
    } else {
      any.append_range(bounds->values.intervals());
    }
  }
  return all ? joined : Bounds{IntervalSet(std::move(any)), joined.exact};
}

bool same_filter(const Filter& one, const Filter& other) {
  bson::Builder first;
  bson::Builder second;
  one.write(first);
  other.write(second);
  return bson::equal(first.view(), second.view());
}

/// Whether `known` alone implies `required`, which is no junction.
bool implies_predicate(const Filter& known, const Filter& required, const KeyTraits& traits) {
  const std::optional<std::string_view> path = tested_path(known);
  const bool needs_only_presence = required.kind() == Kind::kExists;
  if (needs_only_presence && path == required.path().dotted() &&
      (known.kind() == Kind::kElementFields || known.kind() == Kind::kElementValue ||
       known.kind() == Kind::kSize || known.kind() == Kind::kType)) {
    return true;
  }
  if (!path || path != tested_path(required)) {
    return false;
  }
  if (traits.collation_agrees && same_filter(known, required)) {
    return true;
  }
  const std::optional<Bounds> have = bounds_of(known, traits);
  if (!have || expr::contains(known, Kind::kNot) || have->values.contains(Value::undefined())) {
    return false;
  }
  if (needs_only_presence) {
    return !have->values.contains(Value::null());
  }
  const std::optional<Bounds> need = bounds_of(required, {.collator = traits.collator});
  return need && need->exact && need->values.contains(have->values) &&
         (have->exact || !have->values.contains(Value::null()));
}

}  // namespace

std::optional<std::string_view> tested_path(const Filter& filter) {
  switch (filter.kind()) {
    case Kind::kAnd:
    case Kind::kOr:
    case Kind::kNot: {
      const std::optional<std::string_view> path = tested_path(*filter.children().front());
      const bool shared = std::ranges::all_of(filter.children().subspan(1), [&](const auto& child) {
        return tested_path(*child) == path;
      });
      return shared ? path : std::nullopt;
    }
    case Kind::kTrue:
    case Kind::kFalse:
    case Kind::kNor:
    case Kind::kText:
    case Kind::kExpression:
    case Kind::kOpaque:
      return std::nullopt;
    default:
      return filter.path().dotted();
  }
}

std::optional<Bounds> bounds_of(const Filter& filter, const KeyTraits& traits) {
  const Value operand = filter.operand();
  std::vector<Interval> intervals;
  switch (filter.kind()) {
    case Kind::kEqual:
      return bounds_of_values({&operand, 1}, {}, traits);
    case Kind::kIn:
      return bounds_of_values(filter.values(), filter.children(), traits);
    case Kind::kLess:
    case Kind::kLessOrEqual:
    case Kind::kGreater:
    case Kind::kGreaterOrEqual:
      return bounds_of_range(filter, traits);
    case Kind::kRegex: {
      const bool exact = add_regex(operand, traits, intervals);
      return Bounds{IntervalSet(std::move(intervals)), exact};
    }
    case Kind::kExists:
      return Bounds{IntervalSet::everything(), false};
    case Kind::kType:
      return bounds_of_types(filter.values());
    case Kind::kMod:
      return Bounds{IntervalSet(*bracket_of(Rank::kNumber)), false};
    case Kind::kNot:
      return bounds_of_negation(*filter.children().front(), traits);
    case Kind::kAnd:
    case Kind::kOr:
      return bounds_of_junction(filter, traits);
    default:
      return std::nullopt;
  }
}

bool implies(std::span<const expr::FilterPointer> conjuncts, const Filter& required,
             const KeyTraits& traits) {
  const auto is_implied = [&](const expr::FilterPointer& part) {
    return implies(conjuncts, *part, traits);
  };
  if (required.kind() == Kind::kTrue || required.kind() == Kind::kAnd) {
    return std::ranges::all_of(required.children(), is_implied);
  }
  if (required.kind() == Kind::kOr && std::ranges::any_of(required.children(), is_implied)) {
    return true;
  }
  return std::ranges::any_of(conjuncts, [&](const expr::FilterPointer& known) {
    if (known->kind() != Kind::kOr) {
      return implies_predicate(*known, required, traits);
    }
    return std::ranges::all_of(known->children(), [&](const expr::FilterPointer& branch) {
      return implies(expr::conjuncts(branch), required, traits);
    });
  });
}

}  // namespace sheaf::index
