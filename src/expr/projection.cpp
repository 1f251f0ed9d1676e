#include "expr/projection.h"

#include <algorithm>
#include <array>

#include "base/table.h"
#include "bson/json.h"
#include "bson/options.h"
#include "expr/projection_rules.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Field;
using bson::Value;
using bson::View;

using Action = FieldRule::Action;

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
    return projection_by_rules(std::move(rules_), !includes, std::move(positional_));
  }

 private:
  void parse_fields(View fields, const std::string& prefix) {
    if (fields.empty()) {
      fail(Code{prefix.empty() ? 51272 : 51270}, "a projection cannot have an empty object");
    }
    for (const auto& [name, value] : fields) {
      const std::string dotted = prefix + std::string(name);
      if (filter_ && dotted.contains(".$.")) {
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
  return projection_by_rules(std::move(rules), true);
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
  return projection_by_rules(std::move(rules), true);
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
