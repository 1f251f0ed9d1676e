#include "expr/sort_order.h"

#include <algorithm>
#include <array>

#include "base/limits.h"

namespace sheaf::expr {
namespace {

using bson::Direction;
using bson::Value;
using bson::View;

/// How far one part of a sort has got on its way into a document.
struct Descent {
  Value value;
  std::span<const Path::Step> rest;
  /// An array that is the sort value itself, being an item of another.
  bool is_final = false;

  bool is_at_array() const { return value.is_array() && !is_final; }

  /// Goes on to the end of the path, or to an array whose every item must be tried.
  void advance() {
    for (; !rest.empty(); rest = rest.subspan(1)) {
      if (value.is_array()) {
        if (!enter_position()) {
          return;
        }
      } else {
        value = value.is_document() ? value.as_view()[rest.front().name] : Value();
      }
    }
  }

  bool enter_position() {
    const Path::Step& step = rest.front();
    const Value item = step.position ? value.as_view().at(*step.position) : Value();
    if (item.is_missing()) {
      return false;
    }
    for (const auto& [index, other] : value.as_view()) {
      if (other.is_document() && other.as_view().contains(step.name)) {
        fail(Code{16746}, "cannot sort: '{}' is both an array position and a field of an item",
             step.name);
      }
    }
    is_final = rest.size() == 1;
    value = is_final && item.is_array() && item.as_view().empty() ? Value::undefined() : item;
    return true;
  }

  Descent into(Value item) const {
    if (rest.empty()) {
      return {item, rest, true};
    }
    Descent next{item.is_document() ? item : Value(), rest};
    next.advance();
    return next;
  }
};

void append_sort_value(std::string& key, Value value, const bson::Collator* collator,
                       Direction direction) {
  bson::append_key(key, value.is_present() ? value : Value::null(), collator, direction);
}

/// Finds the least of the keys that an index would hold for a document with arrays.
struct LeastKey {
  std::span<const SortOrder::Part> parts;
  const bson::Collator* collator;
  std::string least;
  std::string candidate;

  void search(std::span<const Descent> descents) {
    const auto first = std::ranges::find_if(descents, &Descent::is_at_array);
    if (first == descents.end()) {
      offer(descents);
      return;
    }
    const View array = first->value.as_view();
    for (const Descent& descent : descents) {
      if (descent.is_at_array() && descent.value.as_view().data() != array.data()) {
        fail(Code::kBadValue, "cannot sort with keys that are parallel arrays");
      }
    }
    std::vector<Descent> inner(descents.size());
    const auto search_item = [&](Value item) {
      std::ranges::transform(descents, inner.begin(), [&](const Descent& descent) {
        return descent.is_at_array() ? descent.into(item) : descent;
      });
      search(inner);
    };
    if (array.empty()) {
      search_item(Value::undefined());
    }
    for (const auto& [index, item] : array) {
      search_item(item);
    }
  }

  void offer(std::span<const Descent> descents) {
    candidate.clear();
    for (size_t index = 0; index < parts.size(); ++index) {
      append_sort_value(candidate, descents[index].value, collator, parts[index].direction);
    }
    if (least.empty() || candidate < least) {
      least.swap(candidate);
    }
  }
};

Descent descend(const SortOrder::Part& part, View document, Context& context) {
  if (part.metadata) {
    return {part.metadata->evaluate(document, context)};
  }
  Descent descent{document, part.path.steps()};
  descent.advance();
  return descent;
}

SortOrder::Part parse_sort_part(bson::Field field, const Scope& scope) {
  const Value order = field.value;
  if (order.is_document()) {
    if (order.as_view().front().name != "$meta") {
      fail(Code{17312}, "$meta is the only expression that a sort takes");
    }
    return {Path(field.name), Direction::kDescending, parse_expression(order, scope)};
  }
  if (!order.is_number()) {
    fail(Code{15974}, "the sort order of '{}' must be 1, -1 or {{$meta: ...}}", field.name);
  }
  const double number = order.to_double();
  if (!(std::abs(number) >= 1 && std::abs(number) < 2)) {
    fail(Code{15975}, "the sort order of '{}' must be 1 (ascending) or -1 (descending)",
         field.name);
  }
  return {Path::strict(field.name), number > 0 ? Direction::kAscending : Direction::kDescending};
}

bool is_descending_order(Value order) {
  const int64_t number = order.to_exact_integer().value_or(0);
  if (number != 1 && number != -1) {
    fail(Code::kBadValue, "items sort by 1, by -1, or by an object that gives those for fields");
  }
  return number < 0;
}

Value item_sort_value(Value item, const Path& path) {
  if (path.size() > 0 && !item.is_document()) {
    return Value::null();
  }
  for (const Path::Step& step : path.steps()) {
    item = item.is_document() || item.is_array() ? item.as_view()[step.name] : Value();
  }
  return item.is_present() ? item : Value::null();
}

}  // namespace

SortOrder::SortOrder(View specification, const Scope& scope)
    : specification_(specification), collator_(scope.collator) {
  for (const bson::Field& field : specification) {
    if (parts_.size() == limits::kSortFields) {
      fail(Code{13103}, "a sort may have at most {} fields", limits::kSortFields);
    }
    parts_.push_back(parse_sort_part(field, scope));
  }
}

void SortOrder::append_key(std::string& key, View document, Context& context) const {
  const size_t start = key.size();
  for (const Part& part : parts_) {
    // Most sort values lie behind no array, and a plain look-up finds them sooner than a descent.
    Value value = part.metadata ? Value() : part.path.find_without_arrays(document);
    if (value.is_missing() || value.is_array()) {
      const Descent descent = descend(part, document, context);
      if (descent.is_at_array()) {
        key.resize(start);
        append_least_key(key, document, context);
        return;
      }
      value = descent.value;
    }
    append_sort_value(key, value, collator_, part.direction);
  }
}

void SortOrder::append_least_key(std::string& key, View document, Context& context) const {
  std::array<Descent, limits::kSortFields> descents;
  std::ranges::transform(parts_, descents.begin(),
                         [&](const Part& part) { return descend(part, document, context); });
  LeastKey search{parts_, collator_};
  search.search(std::span(descents).first(parts_.size()));
  key += search.least;
}

void SortOrder::add_dependencies(Dependencies& dependencies) const {
  for (const Part& part : parts_) {
    if (part.metadata) {
      part.metadata->add_dependencies(dependencies);
    } else {
      dependencies.paths.push_back(part.path.dotted());
    }
  }
}

ItemOrder::ItemOrder(Value specification, const bson::Collator* collator) : collator_(collator) {
  if (!specification.is_document() || specification.as_view().empty()) {
    parts_.push_back({Path(), is_descending_order(specification)});
    return;
  }
  for (const auto& [name, order] : specification.as_view()) {
    Path path(name);
    if (std::ranges::any_of(path.steps(), &std::string::empty, &Path::Step::name)) {
      fail(Code::kBadValue, "the sort field '{}' has an empty part", name);
    }
    parts_.push_back({std::move(path), is_descending_order(order)});
  }
}

void ItemOrder::sort(std::span<Value> items) const {
  std::ranges::stable_sort(items, [this](Value left, Value right) {
    for (const auto& [path, is_descending] : parts_) {
      const auto order =
          bson::compare(item_sort_value(left, path), item_sort_value(right, path), collator_);
      if (order != 0) {
        return (order < 0) != is_descending;
      }
    }
    return false;
  });
}

}  // namespace sheaf::expr
