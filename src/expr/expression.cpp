#include <algorithm>
#include <array>
#include <ranges>

#include "base/table.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Field;
using bson::Value;
using bson::View;

class Constant final : public Expression {
 public:
  explicit Constant(Value value) : value_(value) {}

  Value evaluate(View /*root*/, Context& /*context*/) const override { return value_; }
  void add_dependencies(Dependencies& /*dependencies*/) const override {}
  std::optional<Value> constant() const override { return value_; }

 private:
  Value value_;
};

Value follow_through_array(View array, std::span<const Path::Step> steps, Arena& arena);

/// Unlike in a filter, a numeral is only a name, and an array gives an array of what is found.
inline Value follow(Value value, std::span<const Path::Step> steps, Arena& arena) {
  for (; !steps.empty(); steps = steps.subspan(1)) {
    if (!value.is_document()) {
      return value.is_array() ? follow_through_array(value.as_view(), steps, arena) : Value();
    }
    value = value.as_view()[steps.front().name];
  }
  return value;
}

Value follow_through_array(View array, std::span<const Path::Step> steps, Arena& arena) {
  bson::Builder found;
  for (const auto& [index, item] : array) {
    const Value value = item.is_document() ? follow(item, steps, arena) : Value();
    if (value.is_present()) {
      found.push(value);
    }
  }
  return Value::array(found.finish(arena));
}

/// `$a.b`, or `$$ROOT` where the path is empty.
class FieldReference final : public Expression {
 public:
  explicit FieldReference(Path path) : path_(std::move(path)) {}

  Value evaluate(View root, Context& context) const override {
    return follow(root, path_.steps(), *context.arena);
  }

  void add_dependencies(Dependencies& dependencies) const override {
    if (path_.size() == 0) {
      dependencies.whole_document = true;
    } else {
      dependencies.paths.push_back(path_.dotted());
    }
  }

  const Path* field_path() const override { return path_.size() == 0 ? nullptr : &path_; }

 private:
  Path path_;
};

class VariableReference final : public Expression {
 public:
  VariableReference(size_t slot, Path path) : slot_(slot), path_(std::move(path)) {}

  Value evaluate(View /*root*/, Context& context) const override {
    return follow(context.variables[slot_], path_.steps(), *context.arena);
  }
  void add_dependencies(Dependencies& /*dependencies*/) const override {}

 private:
  size_t slot_;
  Path path_;
};

/// An object of expressions, or an array of them where there are no names.
class Container final : public Expression {
 public:
  Container(bson::Type type, std::vector<std::string_view> names,
            std::vector<ExpressionPointer> parts)
      : type_(type), names_(std::move(names)), parts_(std::move(parts)) {}

  Value evaluate(View root, Context& context) const override {
    bson::Builder result;
    for (size_t index = 0; index < parts_.size(); ++index) {
      const Value value = parts_[index]->evaluate(root, context);
      if (names_.empty()) {
        result.push(value);
      } else {
        result.append(names_[index], value);
      }
    }
    return Value::borrow(type_, result.finish(*context.arena).bytes());
  }

  void add_dependencies(Dependencies& dependencies) const override {
    for (const ExpressionPointer& part : parts_) {
      part->add_dependencies(dependencies);
    }
  }

 private:
  bson::Type type_;
  std::vector<std::string_view> names_;
  std::vector<ExpressionPointer> parts_;
};

class Application final : public Expression {
 public:
  Application(const Operator& definition, Call::Site site)
      : definition_(definition), site_(std::move(site)) {}

  Value evaluate(View root, Context& context) const override {
    const size_t count = site_.arguments.size();
    if (definition_.arguments == Arguments::kOnDemand) {
      return definition_.function({site_, {}, root, context});
    }
    if (count <= kInlineArguments) {
      std::array<Value, kInlineArguments> values;
      return call(std::span(values).first(count), root, context);
    }
    std::vector<Value> values(count);
    return call(values, root, context);
  }

  void add_dependencies(Dependencies& dependencies) const override {
    dependencies.is_volatile |= definition_.arguments == Arguments::kVolatile;
    for (const ExpressionPointer& argument : site_.arguments) {
      if (argument) {
        argument->add_dependencies(dependencies);
      }
    }
  }

  void add_implied_equalities(std::vector<Equality>& equalities) const override {
    const auto& arguments = site_.arguments;
    for (size_t index = 0; index < arguments.size(); ++index) {
      if (site_.name == "$and") {
        arguments[index]->add_implied_equalities(equalities);
      } else if (site_.name == "$eq" && arguments[index]->field_path() != nullptr &&
                 arguments[1 - index]->constant()) {
        equalities.push_back({arguments[index]->field_path(), *arguments[1 - index]->constant()});
      }
    }
  }

 private:
  static constexpr size_t kInlineArguments = 5;

  Value call(std::span<Value> values, View root, Context& context) const {
    bool has_null = false;
    for (size_t index = 0; index < values.size(); ++index) {
      if (const Expression* argument = site_.arguments[index].get()) {
        values[index] = argument->evaluate(root, context);
        has_null |= values[index].is_nullish();
      }
      if (has_null && definition_.arguments == Arguments::kUpToNull) {
        break;
      }
    }
    if (has_null && definition_.arguments == Arguments::kNullGivesNull) {
      return Value::null();
    }
    return definition_.function({site_, values, root, context});
  }

  const Operator& definition_;
  Call::Site site_;
};

void check_variable_characters(std::string_view name, bool may_be_builtin) {
  const auto is_lower = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter & 0x80) != 0;
  };
  const auto is_upper = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  if (name.empty() || !(is_lower(name.front()) || (may_be_builtin && is_upper(name.front())))) {
    fail(Code::kFailedToParse, "the variable name '{}' must start with a lowercase letter", name);
  }
  for (const char letter : name) {
    if (!is_lower(letter) && !is_upper(letter) && letter != '_' && (letter < '0' || letter > '9')) {
      fail(Code::kFailedToParse, "the variable name '{}' may hold only letters, digits and '_'",
           name);
    }
  }
}

}  // namespace

ExpressionPointer Parser::parse(Value specification) {
  if (specification.is_string() && specification.as_string().starts_with('$')) {
    return parse_reference(specification.as_string());
  }
  if (specification.is_document()) {
    return parse_object(specification.as_view());
  }
  if (!specification.is_array()) {
    return constant_expression(specification);
  }
  std::vector<ExpressionPointer> items;
  for (const auto& [index, item] : specification.as_view()) {
    items.push_back(parse(item));
  }
  return fold(
      std::make_shared<Container>(bson::Type::kArray, std::vector<std::string_view>(), items),
      items);
}

ExpressionPointer Parser::parse_optional(Value specification) {
  return specification.is_present() ? parse(specification) : nullptr;
}

size_t Parser::declare(std::string_view name) {
  variables_.push_back({name, slots_});
  return slots_++;
}

ExpressionPointer Parser::parse_reference(std::string_view text) {
  if (text == "$") {
    fail(Code{16872}, "'$' by itself is not a field path; write {{$literal: '$'}} for the text");
  }
  if (!text.starts_with("$$")) {
    return parse_variable("CURRENT", Path::strict(text.substr(1)));
  }
  const size_t dot = text.find('.');
  const std::string_view name = text.substr(0, dot).substr(2);
  check_variable_characters(name, true);
  return parse_variable(
      name, dot == std::string_view::npos ? Path() : Path::strict(text.substr(dot + 1)));
}

ExpressionPointer Parser::parse_variable(std::string_view name, Path path) {
  const auto local =
      std::ranges::find(variables_.rbegin(), variables_.rend(), name, &Variable::name);
  if (local != variables_.rend()) {
    return std::make_shared<VariableReference>(local->slot, std::move(path));
  }
  const auto& constants = scope_.constants;
  const auto known =
      std::ranges::find(constants.rbegin(), constants.rend(), name, &Scope::Constant::name);
  if (known != constants.rend()) {
    has_read_constant_ = true;
    return constant_expression(follow(known->value, path.steps(), *scope_.arena));
  }
  if (name == "CURRENT" || name == "ROOT") {
    return std::make_shared<FieldReference>(std::move(path));
  }
  if (name != "REMOVE") {
    fail(Code{17276}, "Use of undefined variable: {}", name);
  }
  return constant_expression({});
}

ExpressionPointer Parser::parse_object(View specification) {
  if (specification.front().name.starts_with('$')) {
    if (specification.count() > 1) {
      fail(Code{15983}, "an object that holds {} must have no other field",
           specification.front().name);
    }
    return parse_operator(specification.front());
  }
  std::vector<std::string_view> names;
  std::vector<ExpressionPointer> values;
  for (const auto& [name, value] : specification) {
    check_field_name(name);
    names.push_back(name);
    values.push_back(parse(value));
  }
  std::vector<std::string_view> sorted = names;
  std::ranges::sort(sorted);
  if (const auto repeat = std::ranges::adjacent_find(sorted); repeat != sorted.end()) {
    fail(Code{16406}, "the field '{}' appears twice in an object", *repeat);
  }
  return fold(std::make_shared<Container>(bson::Type::kDocument, std::move(names), values), values);
}

ExpressionPointer Parser::parse_operator(Field specification) {
  const std::string_view name = specification.name;
  if (const SpecialForm* form = find_by_name(special_forms(), name)) {
    return form->parse(specification, *this);
  }
  const auto known = std::ranges::lower_bound(all_operators(), name, {}, &Operator::name);
  if (known != all_operators().end() && (*known)->name == name) {
    return parse_call(**known, specification.value);
  }
  if (name == "$function") {
    fail(Code::kNotImplemented, "$function is not supported: Sheaf runs no server-side JavaScript");
  }
  fail(Code::kInvalidPipelineOperator, "Unrecognized expression '{}'", name);
}

ExpressionPointer Parser::parse_call(const Operator& definition, Value specification) {
  std::vector<ExpressionPointer> arguments;
  for (const Value argument : written_arguments(definition, specification)) {
    arguments.push_back(arguments.size() == definition.signature.literal
                            ? constant_expression(argument)
                            : parse_optional(argument));
  }
  Call::Site site{definition.name, arguments, scope_.collator};
  if (definition.prepare != nullptr) {
    site.prepared = definition.prepare(site);
  }
  auto call = std::make_shared<Application>(definition, std::move(site));
  if (definition.arguments == Arguments::kVolatile) {
    return call;
  }
  return fold(std::move(call), arguments);
}

ExpressionPointer Parser::fold(ExpressionPointer expression,
                               std::span<const ExpressionPointer> inputs) const {
  if (std::ranges::any_of(inputs, [](const auto& input) { return input && !input->constant(); })) {
    return expression;
  }
  Context context{scope_.arena};
  try {
    // The result may borrow from an input, which lives in the specification or the arena too.
    return constant_expression(expression->evaluate(View(), context));
  } catch (const Error&) {
    // What fails for this value of a variable may be guarded by a `$cond`, and never be reached.
    if (!has_read_constant_) {
      throw;
    }
    return expression;
  }
}

ExpressionPointer constant_expression(Value value) {
  return std::make_shared<Constant>(value);
}

ExpressionPointer parse_expression(Value specification, const Scope& scope) {
  return Parser(scope).parse(specification);
}

void bind_variables(View definitions, std::optional<View> root, Scope& scope) {
  Context context{scope.arena};
  std::vector<Scope::Constant> bound;
  for (const auto& [name, definition] : definitions) {
    check_variable_name(name);
    const ExpressionPointer expression = parse_expression(definition, scope);
    Dependencies dependencies;
    expression->add_dependencies(dependencies);
    if (!root && (dependencies.whole_document || !dependencies.paths.empty())) {
      fail(Code{4890500}, "the variable '{}' cannot read a field, as there is no document", name);
    }
    // A command's variables see the earlier ones; those of `$lookup` see only the outer scope.
    (root ? bound : scope.constants)
        .push_back({name, expression->evaluate(root.value_or(View()), context)});
  }
  scope.constants.append_range(bound);
}

void check_variable_name(std::string_view name) {
  check_variable_characters(name, name == "CURRENT");
}

std::vector<std::string_view> expression_operator_names() {
  std::vector<std::string_view> names;
  names.append_range(std::views::transform(all_operators(), &Operator::name));
  names.append_range(std::views::transform(special_forms(), &SpecialForm::name));
  std::ranges::sort(names);
  return names;
}

}  // namespace sheaf::expr
