#include "expr/projection.h"

#include <algorithm>
#include <array>

#include "base/table.h"
#include "bson/json.h"
#include "bson/options.h"
#include "expr/expression.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Field;
using bson::Value;
using bson::View;

/// What a projection does to one field.
struct FieldRule {
  enum class Action { kInclude, kExclude, kCompute, kSlice, kDescend };

  std::string name;
  Action action = Action::kDescend;
  ExpressionPointer expression;
  /// For kSlice. A negative `skip` counts from the end.
  int64_t skip = 0;
  int64_t limit = 0;
  /// For kDescend, in the order written.
  std::vector<FieldRule> children;
  /// Whether this rule or one below it is kCompute.
  bool computes = false;

  const FieldRule* find(std::string_view child) const { return find_by_name(children, child); }

  void add(const Path& path, FieldRule leaf) {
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
};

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

/// The `$` of a projection: keeps, of the first array on `path`, the item that `filter` matched.
struct Positional {
  Path path;
  FilterPointer filter;

  View narrow(View document, Context& context) const {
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
};

/// The `$elemMatch` of a projection, as the expression that computes its field.
class FirstMatchingItem final : public Expression {
 public:
  FirstMatchingItem(std::string_view name, FilterPointer filter)
      : name_(name), filter_(std::move(filter)) {}

  Value evaluate(View root, Context& context) const override {
    const std::optional<uint32_t> position = filter_->matched_position(root, context);
    return position
               ? bson::array_of(std::array{root[name_].as_view().at(*position)}, *context.arena)
               : Value();
  }

  void add_dependencies(Dependencies& dependencies) const override {
    filter_->add_dependencies(dependencies);
  }

 private:
  std::string name_;
  FilterPointer filter_;
};

class RuleProjection final : public Projection {
 public:
  RuleProjection(FieldRule rules, bool passes_others, std::optional<Positional> positional = {})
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

class RootReplacement final : public Projection {
 public:
  explicit RootReplacement(ExpressionPointer root) : root_(std::move(root)) {}

  void apply(View document, Context& context, Builder& output) const override {
    const Value root = root_->evaluate(document, context);
    if (!root.is_document()) {
      fail(Code{40228}, "the new root must be an object, but it is of type {}",
           type_name(root.type()));
    }
    output.append_all(root.as_view());
  }

  void add_dependencies(Dependencies& dependencies) const override {
    root_->add_dependencies(dependencies);
  }
  bool passes_other_fields() const override { return false; }
  bool preserves(std::string_view /*path*/) const override { return false; }

 private:
  ExpressionPointer root_;
};

/// Whether `value` is an object that stands for the fields below a path, and is no expression.
bool is_nested_specification(Value value) {
  if (!value.is_document()) {
    return false;
  }
  const std::string_view first = value.as_view().front().name;
  return !first.starts_with('$') || is_reference_field(first);
}

/// Reads `$project` and the projection of `find`, which it is when there is a filter.
class ProjectionParser {
 public:
  ProjectionParser(const Scope& scope, FilterPointer filter)
      : scope_(scope), filter_(std::move(filter)) {}

  ProjectionPointer parse(View specification) && {
    parse_fields(specification, "");
    if (positional_ && has_element_match_) {
      fail(Code{31255}, "a projection cannot have both the positional operator and $elemMatch");
    }
    const FieldRule* id = rules_.find("_id");
    const bool includes_id = id != nullptr && id->action == Action::kInclude;
    const bool includes =
        includes_.value_or(includes_id || has_element_match_ || (has_metadata_ && !filter_));
    if (includes && id == nullptr) {
      rules_.children.insert(rules_.children.begin(), {"_id", Action::kInclude});
    }
    return std::make_shared<RuleProjection>(std::move(rules_), !includes, std::move(positional_));
  }

 private:
  void parse_fields(View fields, const std::string& prefix) {
    if (fields.empty()) {
      fail(Code{prefix.empty() ? 51272 : 51270}, "a projection cannot have an empty object");
    }
    for (const auto& [name, value] : fields) {
      const std::string dotted = prefix + std::string(name);
      if (filter_ && dotted.find(".$.") != std::string::npos) {
        fail(Code{31394}, "the positional operator may only end a path: {}", dotted);
      }
      if (dotted.ends_with(".$")) {
        parse_positional(dotted, value);
      } else if (is_nested_specification(value)) {
        parse_fields(value.as_view(), Path::strict(dotted).dotted() + '.');
      } else {
        const Path path = Path::strict(dotted);
        rules_.add(path, parse_leaf(path, value));
      }
    }
  }

  FieldRule parse_leaf(const Path& path, Value value) {
    if (value.is_bool() || value.is_number()) {
      if (path.dotted() != "_id") {
        decide(value.is_truthy(), path, value.is_truthy() ? 31253 : 31254);
      }
      return {.action = value.is_truthy() ? Action::kInclude : Action::kExclude};
    }
    const bool is_operator = value.is_document() && value.as_view().count() == 1;
    const auto [name, operand] = is_operator ? value.as_view().front() : Field();
    if (filter_ && name == "$elemMatch") {
      return parse_element_match(path, value);
    }
    if (filter_ && name == "$slice") {
      if (std::optional<FieldRule> slice = parse_slice(operand)) {
        return std::move(*slice);
      }
    }
    ExpressionPointer expression = parse_expression(value, scope_);
    if (name == "$meta") {
      has_metadata_ = true;
    } else {
      decide(true, path, is_operator ? 31252 : 31310);
    }
    return {.action = Action::kCompute, .expression = std::move(expression)};
  }

  /// Nothing if this is not the `$slice` of `find`, and so may be the expression of that name.
  static std::optional<FieldRule> parse_slice(Value operand) {
    const auto whole = [](Value number) {
      return number.is_nan() ? 0
                             : static_cast<int64_t>(
                                   std::clamp<double>(number.to_double(), INT32_MIN, INT32_MAX));
    };
    if (operand.is_number()) {
      const int64_t count = whole(operand);
      return FieldRule{
          .action = Action::kSlice, .skip = std::min<int64_t>(count, 0), .limit = std::abs(count)};
    }
    const View pair = operand.is_array() ? operand.as_view() : View();
    if (pair.count() != 2 || !pair.at(0).is_number() || !pair.at(1).is_number() ||
        whole(pair.at(1)) <= 0) {
      return std::nullopt;
    }
    return FieldRule{
        .action = Action::kSlice, .skip = whole(pair.at(0)), .limit = whole(pair.at(1))};
  }

  FieldRule parse_element_match(const Path& path, Value condition) {
    if (path.size() > 1) {
      fail(Code{31275}, "Cannot use $elemMatch projection on a nested field: {}", path.dotted());
    }
    has_element_match_ = true;
    const View filter = Builder().append(path.dotted(), condition).finish(*scope_.arena);
    return {.action = Action::kCompute,
            .expression =
                std::make_shared<FirstMatchingItem>(path.dotted(), parse_filter(filter, scope_))};
  }

  void parse_positional(std::string_view dotted, Value value) {
    if (!filter_) {
      fail(Code{31324}, "only find can use the positional operator in a projection");
    }
    if (positional_) {
      fail(Code{31276}, "a projection can have only one positional operator");
    }
    if (!(value.is_bool() || value.is_number()) || !value.is_truthy()) {
      fail(Code{31395}, "the positional operator can only include: write '{}': 1", dotted);
    }
    positional_ = {Path::strict(dotted.substr(0, dotted.size() - 2)), filter_};
    decide(true, positional_->path, 31253);
    rules_.add(positional_->path, {.action = Action::kInclude});
  }

  void decide(bool includes, const Path& path, int code) {
    if (includes_ == !includes) {
      fail(Code{code}, "Cannot do {} on field {} in {} projection",
           includes ? "inclusion" : "exclusion", path.dotted(),
           includes ? "exclusion" : "inclusion");
    }
    includes_ = includes;
  }

  const Scope& scope_;
  FilterPointer filter_;
  FieldRule rules_;
  std::optional<bool> includes_;
  std::optional<Positional> positional_;
  bool has_element_match_ = false;
  bool has_metadata_ = false;
};

View stage_object(Field stage, int code) {
  if (!stage.value.is_document()) {
    fail(Code{code}, "{} takes an object, not {}", stage.name, bson::to_display(stage.value));
  }
  return stage.value.as_view();
}

ProjectionPointer parse_project(Field stage, const Scope& scope) {
  return ProjectionParser(scope, nullptr).parse(stage_object(stage, 15969));
}

void add_computed_fields(View fields, const std::string& prefix, const Scope& scope,
                         FieldRule& rules) {
  for (const auto& [name, value] : fields) {
    const Path path = Path::strict(prefix + std::string(name));
    if (is_nested_specification(value) && !value.as_view().empty()) {
      add_computed_fields(value.as_view(), path.dotted() + '.', scope, rules);
    } else {
      rules.add(path, {.action = Action::kCompute, .expression = parse_expression(value, scope)});
    }
  }
}

ProjectionPointer parse_add_fields(Field stage, const Scope& scope) {
  FieldRule rules;
  add_computed_fields(stage_object(stage, 40272), "", scope, rules);
  return std::make_shared<RuleProjection>(std::move(rules), true);
}

ProjectionPointer parse_unset_stage(Field stage, const Scope& /*scope*/) {
  FieldRule rules;
  const auto exclude = [&](Value path) {
    if (!path.is_string()) {
      fail(Code{31120}, "$unset takes a field name, or an array of one or more");
    }
    rules.add(Path::strict(path.as_string()), {.action = Action::kExclude});
  };
  if (stage.value.is_array() && !stage.value.as_view().empty()) {
    for (const auto& [index, path] : stage.value.as_view()) {
      exclude(path);
    }
  } else {
    exclude(stage.value);
  }
  return std::make_shared<RuleProjection>(std::move(rules), true);
}

ProjectionPointer parse_replace_with(Field stage, const Scope& scope) {
  return std::make_shared<RootReplacement>(parse_expression(stage.value, scope));
}

ProjectionPointer parse_replace_root(Field stage, const Scope& scope) {
  const bson::Options options(stage_object(stage, 40229), stage.name);
  return parse_replace_with({stage.name, options.allow({"newRoot"}).required("newRoot")}, scope);
}

struct ReshapingStage {
  std::string_view name;
  ProjectionPointer (*parse)(Field, const Scope&);
};

constexpr std::array kReshapingStages{
    ReshapingStage{"$project", parse_project},
    ReshapingStage{"$addFields", parse_add_fields},
    ReshapingStage{"$set", parse_add_fields},
    ReshapingStage{"$unset", parse_unset_stage},
    ReshapingStage{"$replaceRoot", parse_replace_root},
    ReshapingStage{"$replaceWith", parse_replace_with},
};

}  // namespace

ProjectionPointer parse_find_projection(View specification, FilterPointer filter,
                                        const Scope& scope) {
  return ProjectionParser(scope, filter ? std::move(filter) : all_of({})).parse(specification);
}

ProjectionPointer parse_reshaping_stage(Field stage, const Scope& scope) {
  const ReshapingStage* known = find_by_name(kReshapingStages, stage.name);
  return known == nullptr ? nullptr : known->parse(stage, scope);
}

}  // namespace sheaf::expr
