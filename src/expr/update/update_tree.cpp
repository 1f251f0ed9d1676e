#include "expr/update/update_tree.h"

#include <algorithm>

#include "base/limits.h"
#include "bson/json.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

bool is_plain_numeral(std::string_view name) {
  return !name.empty() && (name.size() == 1 || name.front() != '0') &&
         name.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Numerals go by their value, and other names by their bytes. To keep this a strict order, a name
/// such as "1a", which lies between two numerals as text, goes after them all.
bool comes_before(std::string_view left, std::string_view right) {
  const auto rank = [](std::string_view name) {
    return is_plain_numeral(name) ? name.size() : (name < "1" ? 0 : SIZE_MAX);
  };
  return std::pair(rank(left), left) < std::pair(rank(right), right);
}

bool selects_items(const UpdateTree& node) {
  return !node.children.empty() && item_identifier(node.children.front().name);
}

[[noreturn]] void fail_with_conflict(std::string_view path) {
  fail(Code::kConflictingUpdateOperators, "Updating the path '{}' would create a conflict", path);
}

/// Adds to `node` what `other` does, where `$` or array filters lead both to the same place.
void merge_into(UpdateTree& node, const UpdateTree& other) {
  if (node.modifier || other.modifier || selects_items(node) != selects_items(other)) {
    fail_with_conflict(node.name);
  }
  for (const UpdateTree& child : other.children) {
    const auto place =
        std::ranges::lower_bound(node.children, child.name, comes_before, &UpdateTree::name);
    if (place != node.children.end() && place->name == child.name) {
      merge_into(*place, child);
    } else {
      node.children.insert(place, child);
    }
  }
}

const UpdateTree* find_child(const UpdateTree& node, std::string_view name) {
  constexpr size_t kFewChildren = 8;
  const auto& children = node.children;
  const auto place =
      children.size() <= kFewChildren
          ? std::ranges::find(children, name, &UpdateTree::name)
          : std::ranges::lower_bound(children, name, comes_before, &UpdateTree::name);
  return place != children.end() && place->name == name ? &*place : nullptr;
}

class Walk {
 public:
  Walk(Edit& edit, const Filter* filter) : edit_(edit), filter_(filter) {}

  void write_fields(const UpdateTree& node, const Target& target, Builder& output) {
    const View document = target.value.is_document() ? target.value.as_view() : View();
    size_t found = 0;
    for (const auto& [name, value] : document) {
      const UpdateTree* child = find_child(node, name);
      found += child != nullptr ? 1 : 0;
      output.append(name,
                    child != nullptr ? updated(*child, {value, target.is_below_array}) : value);
    }
    if (found == node.children.size()) {
      return;
    }
    for (const UpdateTree& child : node.children) {
      if (!document.contains(child.name)) {
        output.append(child.name, updated(child, {{}, target.is_below_array, target.is_blocked}));
      }
    }
  }

 private:
  Value updated(const UpdateTree& node, const Target& target) {
    if (node.modifier) {
      return node.modifier(target, edit_);
    }
    if (selects_items(node)) {
      return with_selected_items(node, target.value);
    }
    if (find_child(node, "$") != nullptr) {
      return updated(with_position(node), target);
    }
    if (target.value.is_array()) {
      return with_numbered_items(node, target.value);
    }
    if (target.value.is_present() && !target.value.is_document()) {
      for (const UpdateTree& child : node.children) {
        require_no_change(child, target.value, target.is_below_array);
      }
      return target.value;
    }
    Builder fields;
    write_fields(node, target, fields);
    const bool is_unborn = target.value.is_missing() && fields.view().empty();
    return is_unborn ? Value() : fields.finish(*edit_.context.arena);
  }

  /// `node` with the number that its `$` stands for.
  UpdateTree with_position(const UpdateTree& node) {
    const std::optional<uint32_t> position =
        edit_.is_insert ? std::nullopt : filter_->matched_position(edit_.root, edit_.context);
    if (!position) {
      fail(Code::kBadValue,
           "The positional operator did not find the match needed from the query.");
    }
    UpdateTree numbered{.name = node.name, .children = {*find_child(node, "$")}};
    numbered.children.front().name = std::to_string(*position);
    UpdateTree others = node;
    std::erase_if(others.children, [](const UpdateTree& child) { return child.name == "$"; });
    merge_into(numbered, others);
    return numbered;
  }

  void require_no_change(const UpdateTree& child, Value obstacle, bool is_below_array) {
    if (updated(child, {{}, is_below_array, true}).is_present()) {
      fail(Code::kPathNotViable, "Cannot create field '{}' in element {}", child.name,
           bson::to_display(obstacle));
    }
  }

  Value with_numbered_items(const UpdateTree& node, Value array) {
    std::vector<Value> items;
    std::ranges::transform(array.as_view(), std::back_inserter(items), &bson::Field::value);
    for (const UpdateTree& child : node.children) {
      const std::optional<uint32_t> position = parse_numeral(child.name);
      if (!position) {
        require_no_change(child, array, true);
      } else if (*position < items.size()) {
        items[*position] = updated(child, {items[*position], true});
      } else if (const Value added = updated(child, {{}, true}); added.is_present()) {
        if (*position - items.size() > limits::kArrayPadding) {
          fail(Code{34}, "an update may pad an array with at most {} nulls", limits::kArrayPadding);
        }
        items.resize(*position);
        items.push_back(added);
      }
    }
    return bson::array_of(items, *edit_.context.arena);
  }

  Value with_selected_items(const UpdateTree& node, Value array) {
    if (!array.is_array()) {
      fail(Code::kBadValue, "'{}' must exist and be an array for {} to update its items", node.name,
           node.children.front().name);
    }
    Builder items;
    for (const auto& [index, item] : array.as_view()) {
      const UpdateTree* change = nullptr;
      std::optional<UpdateTree> merged;
      for (const UpdateTree& child : node.children) {
        if (!selects(child, item)) {
          continue;
        }
        if (change != nullptr) {
          merged = UpdateTree(*change);
          merge_into(*merged, child);
        }
        change = merged ? &*merged : &child;
      }
      items.push(change != nullptr ? updated(*change, {item, true}) : item);
    }
    return Value::array(items.finish(*edit_.context.arena));
  }

  bool selects(const UpdateTree& node, Value item) {
    return !node.item_filter ||
           node.item_filter->matches(Builder().append(*item_identifier(node.name), item).view(),
                                     edit_.context);
  }

  Edit& edit_;
  const Filter* filter_;
};

FilterPointer filter_for_step(std::string_view step, const Path& path,
                              const ArrayFilters& filters) {
  const std::string_view identifier = item_identifier(step).value_or("");
  if (identifier.empty()) {
    return nullptr;
  }
  const auto filter = filters.find(identifier);
  if (filter == filters.end()) {
    fail(Code::kBadValue, "No array filter found for identifier '{}' in path '{}'", identifier,
         path.dotted());
  }
  return filter->second;
}

}  // namespace

void UpdateTree::add(const Path& path, Modifier change, const ArrayFilters& filters) {
  UpdateTree* node = this;
  for (const Path::Step& step : path.steps()) {
    FilterPointer filter = filter_for_step(step.name, path, filters);
    auto& siblings = node->children;
    if (node->modifier ||
        (!siblings.empty() && selects_items(*node) != item_identifier(step.name).has_value())) {
      fail_with_conflict(path.dotted());
    }
    auto place = std::ranges::lower_bound(siblings, step.name, comes_before, &UpdateTree::name);
    if (place == siblings.end() || place->name != step.name) {
      place = siblings.insert(place, {.name = step.name, .item_filter = std::move(filter)});
    }
    node = &*place;
  }
  if (node->modifier || !node->children.empty()) {
    fail_with_conflict(path.dotted());
  }
  node->modifier = std::move(change);
}

void UpdateTree::apply(Edit& edit, const Filter* filter, Builder& output) const {
  Walk(edit, filter).write_fields(*this, {edit.root}, output);
}

std::optional<std::string_view> item_identifier(std::string_view step) {
  if (!step.starts_with("$[") || !step.ends_with(']')) {
    return std::nullopt;
  }
  return step.substr(2, step.size() - 3);
}

}  // namespace sheaf::expr
