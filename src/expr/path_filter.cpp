#include "expr/path_filter.h"

namespace sheaf::expr {

using bson::Value;
using bson::View;

namespace {

class ElementTest final : public InlinedPathFilter<ElementTest> {
 public:
  ElementTest(Kind kind, const Path& path, std::vector<FilterPointer> children)
      : InlinedPathFilter(kind, path) {
    children_ = std::move(children);
  }

  bool matches_value(Value value, Context& context) const override {
    return first_match(value, context).has_value();
  }

  std::optional<uint32_t> matched_position(View document, Context& context) const override {
    const std::optional<Hit> hit = search(document, path_.steps(), context);
    if (!hit) {
      return std::nullopt;
    }
    return hit->position ? hit->position : first_match(hit->value, context);
  }

  void write_operators(bson::Builder& output) const override {
    output.open_document("$elemMatch");
    for (const FilterPointer& child : children_) {
      if (kind_ == Kind::kElementFields) {
        child->write(output);
      } else {
        child->write_operators(output);
      }
    }
    output.close();
  }

 private:
  std::optional<uint32_t> first_match(Value value, Context& context) const {
    uint32_t position = 0;
    for (const auto& [index, item] : value.is_array() ? value.as_view() : View()) {
      if (matches_item(item, context)) {
        return position;
      }
      ++position;
    }
    return std::nullopt;
  }

  bool matches_item(Value item, Context& context) const {
    if (kind_ == Kind::kElementFields) {
      return (item.is_document() || item.is_array()) &&
             children_.front()->matches(item.as_view(), context);
    }
    for (const FilterPointer& child : children_) {
      if (!child->matches_value(item, context)) {
        return false;
      }
    }
    return true;
  }
};

}  // namespace

PathFilter::PathFilter(Kind kind, const Path& path) : Filter(kind) {
  path_ = path;
}

PathFilter::PathFilter(Kind kind, const Condition& condition) : PathFilter(kind, condition.path) {
  name_ = condition.name;
  operand_ = condition.operand;
}

std::optional<PathFilter::Hit> PathFilter::test(Value value, Context& context) const {
  return matches_value(value, context) ? std::optional(Hit{value}) : std::nullopt;
}

std::optional<PathFilter::Hit> PathFilter::search(Value value, Steps steps,
                                                  Context& context) const {
  for (; !steps.empty() && value.is_document(); steps = steps.subspan(1)) {
    value = value.as_view()[steps.front().name];
  }
  if (!steps.empty()) {
    return value.is_array() ? search_array(value.as_view(), steps, context) : test({}, context);
  }
  uint32_t position = 0;
  for (const auto& [index, item] : value.is_array() && tests_items() ? value.as_view() : View()) {
    if (matches_value(item, context)) {
      return Hit{item, position};
    }
    ++position;
  }
  return test(value, context);
}

std::optional<PathFilter::Hit> PathFilter::search_array(View array, Steps steps,
                                                        Context& context) const {
  const uint32_t named = steps.front().position.value_or(UINT32_MAX);
  uint32_t position = 0;
  for (const auto& [index, item] : array) {
    if (item.is_document()) {
      if (const std::optional<Hit> hit = search(item, steps, context)) {
        return Hit{hit->value, position};
      }
    }
    if (position == named) {
      if (steps.size() == 1 && matches_value(item, context)) {
        return Hit{item, position};
      }
      if (steps.size() > 1 && (item.is_document() || item.is_array())) {
        // A position that the path spells out is not one that the search found.
        if (const std::optional<Hit> hit = search(item, steps.subspan(1), context)) {
          return hit;
        }
      }
    }
    ++position;
  }
  return std::nullopt;
}

std::optional<uint32_t> PathFilter::matched_position(View document, Context& context) const {
  const std::optional<Hit> hit = search(document, path_.steps(), context);
  return hit ? hit->position : std::nullopt;
}

void PathFilter::add_dependencies(Dependencies& dependencies) const {
  dependencies.paths.push_back(path_.dotted());
}

void PathFilter::write(bson::Builder& output) const {
  output.open_document(path_.dotted());
  write_operators(output);
  output.close();
}

void PathFilter::write_operators(bson::Builder& output) const {
  output.append(name_, operand_);
}

FilterPointer make_element_test(Filter::Kind kind, const Path& path,
                                std::vector<FilterPointer> children) {
  return std::make_shared<ElementTest>(kind, path, std::move(children));
}

}  // namespace sheaf::expr
