#include "expr/projection_rules.h"

#include <algorithm>
#include <array>

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Field;
using bson::Value;
using bson::View;
using Action = FieldRule::Action;

/// Applies a tree of rules to one document.
struct Reshaper {
  bool passes_others;
  View root;
  Context& context;
  Builder& output;

  void write_fields(const FieldRule& parent, View document) {
    constexpr size_t kTracked = 64;
    uint64_t written = 0;
    for (const Field& field : document) {
      const FieldRule* rule = parent.find(field.name);
      if (rule == nullptr) {
        if (passes_others) {
          output.append(field);
        }
      } else if (keeps_place(*rule)) {
        const size_t index = rule - parent.children.data();
        written |= index < kTracked ? uint64_t{1} << index : 0;
        write_field(*rule, field.value);
      }
    }
    for (size_t index = 0; parent.computes && index < parent.children.size(); ++index) {
      const FieldRule& rule = parent.children[index];
      const bool is_written = index < kTracked ? (written >> index & 1) != 0
                                               : keeps_place(rule) && document.contains(rule.name);
      if (rule.computes && !is_written) {
        write_field(rule, {});
      }
    }
  }

  /// An inclusion puts its computed fields last; otherwise they replace a field where it stands.
  bool keeps_place(const FieldRule& rule) const {
    return passes_others || rule.action != Action::kCompute;
  }

  void write_field(const FieldRule& rule, Value value) {
    switch (rule.action) {
      case Action::kInclude:
        output.append(rule.name, value);
        break;
      case Action::kExclude:
        break;
      case Action::kCompute:
        output.append(rule.name, rule.expression->evaluate(root, context));
        break;
      case Action::kSlice:
        write_slice(rule, value);
        break;
      case Action::kDescend:
        write_below(rule, value, false);
        break;
    }
  }

  void write_below(const FieldRule& rule, Value value, bool is_item) {
    if (value.is_array()) {
      is_item ? output.push_array() : output.open_array(rule.name);
      for (const auto& [index, item] : value.as_view()) {
        write_below(rule, item, true);
      }
      output.close();
    } else if (value.is_document() || rule.computes) {
      is_item ? output.push_document() : output.open_document(rule.name);
      write_fields(rule, value.is_document() ? value.as_view() : View());
      output.close();
    } else if (passes_others) {
      is_item ? output.push(value) : output.append(rule.name, value);
    }
  }

  void write_slice(const FieldRule& rule, Value value) {
    if (!value.is_array()) {
      output.append(rule.name, value);
      return;
    }
    const auto size = static_cast<int64_t>(value.as_view().count());
    const int64_t first = rule.skip < 0 ? std::max<int64_t>(size + rule.skip, 0) : rule.skip;
    int64_t position = 0;
    output.open_array(rule.name);
    for (const auto& [index, item] : value.as_view()) {
      if (position >= first && position - first < rule.limit) {
        output.push(item);
      }
      ++position;
    }
    output.close();
  }
};

class RuleProjection final : public Projection {
 public:
  RuleProjection(FieldRule rules, bool passes_others, std::optional<Positional> positional)
      : rules_(std::move(rules)),
        passes_others_(passes_others),
        positional_(std::move(positional)) {}

  void apply(View document, Context& context, Builder& output) const override {
    Reshaper{passes_others_, document, context, output}.write_fields(
        rules_, positional_ ? positional_->narrow(document, context) : document);
  }

  void add_dependencies(Dependencies& dependencies) const override {
    add_dependencies_below(rules_, "", dependencies);
    if (positional_) {
      positional_->filter->add_dependencies(dependencies);
    }
  }

  bool passes_other_fields() const override { return passes_others_; }

  bool preserves(std::string_view path) const override {
    const FieldRule* rule = rules_.find(path.substr(0, path.find('.')));
    return !positional_ && (rule == nullptr ? passes_others_ : rule->action == Action::kInclude);
  }

 private:
  static void add_dependencies_below(const FieldRule& parent, const std::string& prefix,
                                     Dependencies& dependencies) {
    for (const FieldRule& rule : parent.children) {
      // What is computed below a field takes the shape of the arrays in it.
      if (rule.action == Action::kInclude || rule.action == Action::kSlice ||
          (rule.action == Action::kDescend && rule.computes)) {
        dependencies.paths.push_back(prefix + rule.name);
      }
      if (rule.expression) {
        rule.expression->add_dependencies(dependencies);
      }
      add_dependencies_below(rule, prefix + rule.name + '.', dependencies);
    }
  }

  FieldRule rules_;
  bool passes_others_;
  std::optional<Positional> positional_;
};

}  // namespace

void FieldRule::add(const Path& path, FieldRule leaf) {
  FieldRule* rule = this;
  leaf.computes = leaf.action == Action::kCompute;
  for (const Path::Step& step : path.steps()) {
    rule->computes |= leaf.computes;
    auto found = std::ranges::find(rule->children, step.name, &FieldRule::name);
    const bool is_last = &step == &path.steps().back();
    if (found == rule->children.end()) {
      rule->children.push_back({step.name});
      found = rule->children.end() - 1;
    } else if (is_last || found->action != Action::kDescend) {
      fail(Code{is_last ? 31250 : 31249}, "Path collision at {}", path.dotted());
    }
    rule = &*found;
  }
  leaf.name = rule->name;
  *rule = std::move(leaf);
}

View Positional::narrow(View document, Context& context) const {
  const std::optional<uint32_t> position = filter->matched_position(document, context);
  if (!position) {
    fail(Code{51246}, "the positional operator '.$' needs a filter that matches an array item");
  }
  Value value = document;
  size_t length = 0;
  for (const Path::Step& step : path.steps()) {
    value = value.is_document() ? value.as_view()[step.name] : Value();
    length += step.name.size() + 1;
    if (value.is_array()) {
      const std::array item{value.as_view().at(*position)};
      if (item.front().is_missing()) {
        fail(Code{51247}, "the positional operator '.$' matched a position that '{}' lacks",
             path.dotted());
      }
      Builder narrowed;
      Path(path.dotted().substr(0, length - 1))
          .write_with(document, bson::array_of(item, *context.arena), narrowed);
      return narrowed.finish(*context.arena);
    }
  }
  return document;
}

ProjectionPointer projection_by_rules(FieldRule rules, bool passes_others,
                                      std::optional<Positional> positional) {
  return std::make_shared<RuleProjection>(std::move(rules), passes_others, std::move(positional));
}

}  // namespace sheaf::expr
