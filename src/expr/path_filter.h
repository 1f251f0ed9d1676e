#pragma once

#include "expr/filter_nodes.h"

namespace sheaf::expr {

/// A filter that holds if some value along its path passes a test.
///
/// An array on the way offers each subdocument in it, and the item that a numeral names. An array
/// at the end offers its items and then itself. A path that leaves the document offers "missing".
class PathFilter : public Filter {
 public:
  std::optional<uint32_t> matched_position(bson::View document, Context& context) const override;
  void add_dependencies(Dependencies& dependencies) const override;
  void write(bson::Builder& output) const override;
  void write_operators(bson::Builder& output) const override;

 protected:
  using Steps = std::span<const Path::Step>;

  /// A value that passed, with its position in the outermost array on the way to it.
  struct Hit {
    bson::Value value;
    std::optional<uint32_t> position;
  };

  PathFilter(Kind kind, const Condition& condition);
  PathFilter(Kind kind, const Path& path);

  std::optional<Hit> search(bson::Value value, Steps steps, Context& context) const;

  /// Whether an array at the end of the path offers its items.
  bool tests_items() const {
    return kind_ != Kind::kSize && kind_ != Kind::kElementFields && kind_ != Kind::kElementValue;
  }

 private:
  std::optional<Hit> search_array(bson::View array, Steps steps, Context& context) const;
  std::optional<Hit> test(bson::Value value, Context& context) const;

  std::string_view name_;
};

/// Gives `Node` a `matches` with its own `matches_value` inlined: this is a scan's inner loop.
template <typename Node>
class InlinedPathFilter : public PathFilter {  // NOLINT(bugprone-crtp-constructor-accessibility)
 public:
  bool matches(bson::View document, Context& context) const final {
    const Node& node = static_cast<const Node&>(*this);
    Steps steps = path_.steps();
    bson::Value value = document;
    for (; !steps.empty() && value.is_document(); steps = steps.subspan(1)) {
      value = value.as_view()[steps.front().name];
    }
    if (!steps.empty()) {
      return search(value, steps, context).has_value();
    }
    if (value.is_array() && tests_items()) {
      for (const auto& [index, item] : value.as_view()) {
        if (node.matches_value(item, context)) {
          return true;
        }
      }
    }
    return node.matches_value(value, context);
  }

 protected:
  using PathFilter::PathFilter;
};

}  // namespace sheaf::expr
