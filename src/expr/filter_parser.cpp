#include <algorithm>
#include <array>
#include <ranges>

#include "base/limits.h"
#include "base/table.h"
#include "expr/expression.h"
#include "expr/filter_nodes.h"
#include "expr/number.h"
#include "expr/schema/json_schema.h"

namespace sheaf::expr {
namespace {

using bson::Field;
using bson::Type;
using bson::Value;
using bson::View;
using Kind = Filter::Kind;

/// Where in a filter the parser is.
struct Nesting {
  const Scope& scope;
  int depth = 0;
  /// Below `$elemMatch`, where there is no whole document to test.
  bool is_in_item = false;

  Nesting deeper() const {
    if (depth == limits::kFilterDepth) {
      fail(Code::kBadValue, "a filter may be nested at most {} deep", limits::kFilterDepth);
    }
    return {scope, depth + 1, is_in_item};
  }

  void require_whole_document(std::string_view name) const {
    if (is_in_item) {
      fail(Code::kBadValue, "{} can only be applied to the top-level document", name);
    }
  }
};

FilterPointer parse_clauses(View specification, Nesting nesting);
std::vector<FilterPointer> parse_operators(const Path& path, View operators, Nesting nesting);

/// Whether `value` is an object that starts with `$` and is no DBRef.
bool has_operators(Value value) {
  if (!value.is_document() || !value.as_view().front().name.starts_with('$')) {
    return false;
  }
  return !value.as_view().contains("$ref") || !value.as_view().contains("$id");
}

FilterPointer parse_plain_value(const Condition& condition) {
  return condition.operand.is(Type::kRegex) ? make_regex_test(condition) : make_equality(condition);
}

template <FilterPointer (*make)(const Condition&)>
FilterPointer parse_simply(const Condition& condition, Nesting /*nesting*/) {
  return make(condition);
}

template <Kind kind>
FilterPointer parse_inequality(const Condition& condition, Nesting /*nesting*/) {
  return make_inequality(kind, condition);
}

FilterPointer parse_not_equal(const Condition& condition, Nesting /*nesting*/) {
  if (condition.operand.is(Type::kRegex)) {
    fail(Code::kBadValue, "$ne cannot take a regular expression; use $not");
  }
  return negation_of(make_equality(condition));
}

FilterPointer parse_not_in(const Condition& condition, Nesting /*nesting*/) {
  return negation_of(make_membership(condition));
}

FilterPointer parse_exists(const Condition& condition, Nesting /*nesting*/) {
  FilterPointer exists = make_existence_test(condition);
  return condition.operand.is_truthy() ? exists : negation_of(exists);
}

FilterPointer parse_not(const Condition& condition, Nesting nesting) {
  const Value operand = condition.operand;
  if (operand.is(Type::kRegex)) {
    return negation_of(make_regex_test(condition));
  }
  if (!operand.is_document() || operand.as_view().empty()) {
    fail(Code::kBadValue, "$not needs a regular expression or an object of operators");
  }
  return negation_of(all_of(parse_operators(condition.path, operand.as_view(), nesting.deeper())));
}

FilterPointer parse_element_match(const Condition& condition, Nesting nesting);

FilterPointer parse_all(const Condition& condition, Nesting nesting) {
  if (!condition.operand.is_array()) {
    fail(Code::kBadValue, "$all needs an array");
  }
  const auto is_element_match = [](Value item) {
    return item.is_document() && item.as_view().front().name == "$elemMatch";
  };
  const View items = condition.operand.as_view();
  const bool matches_elements = is_element_match(items.front().value);
  std::vector<FilterPointer> filters;
  for (const auto& [index, item] : items) {
    if (matches_elements ? !is_element_match(item) : is_field_condition(item)) {
      fail(Code::kBadValue, "$all takes either values or $elemMatch conditions, and nothing else");
    }
    const Condition each{condition.path, condition.name,
                         matches_elements ? item.as_view().front().value : item, condition.scope};
    filters.push_back(matches_elements ? parse_element_match(each, nesting)
                                       : parse_plain_value(each));
  }
  return filters.empty() ? constant_filter(false) : all_of(std::move(filters));
}

/// `$regex` with its sibling `$options`, as one value.
Value regex_operand(View operators, Arena& arena) {
  const Value pattern = operators["$regex"];
  const Value options = operators["$options"];
  if (!pattern.is_string() && !pattern.is(Type::kRegex)) {
    fail(Code::kBadValue, "$regex needs a string or a regular expression");
  }
  if (options.is_present() && !options.is_string()) {
    fail(Code::kBadValue, "$options needs a string");
  }
  bson::Regex regex = pattern.is_string() ? bson::Regex{pattern.as_string()} : pattern.as_regex();
  if (options.is_present() && !options.as_string().empty()) {
    if (!regex.options.empty()) {
      fail(Code{51075}, "options set in both $regex and $options");
    }
    regex.options = options.as_string();
  }
  return Value::regex(regex, arena);
}

struct FieldOperator {
  std::string_view name;
  FilterPointer (*parse)(const Condition&, Nesting);
};

constexpr std::array kFieldOperators{
    FieldOperator{"$eq", parse_simply<make_equality>},
    FieldOperator{"$ne", parse_not_equal},
    FieldOperator{"$lt", parse_inequality<Kind::kLess>},
    FieldOperator{"$lte", parse_inequality<Kind::kLessOrEqual>},
    FieldOperator{"$gt", parse_inequality<Kind::kGreater>},
    FieldOperator{"$gte", parse_inequality<Kind::kGreaterOrEqual>},
    FieldOperator{"$in", parse_simply<make_membership>},
    FieldOperator{"$nin", parse_not_in},
    FieldOperator{"$not", parse_not},
    FieldOperator{"$exists", parse_exists},
    FieldOperator{"$type", parse_simply<make_type_test>},
    FieldOperator{"$regex", parse_simply<make_regex_test>},
    FieldOperator{"$mod", parse_simply<make_remainder_test>},
    FieldOperator{"$size", parse_simply<make_size_test>},
    FieldOperator{"$all", parse_all},
    FieldOperator{"$elemMatch", parse_element_match},
    FieldOperator{"$bitsAllSet", parse_simply<make_bit_test>},
    FieldOperator{"$bitsAllClear", parse_simply<make_bit_test>},
    FieldOperator{"$bitsAnySet", parse_simply<make_bit_test>},
    FieldOperator{"$bitsAnyClear", parse_simply<make_bit_test>},
};
static_assert(names_are_unique(kFieldOperators));

[[noreturn]] void refuse_field_operator(std::string_view name) {
  static constexpr std::array<std::string_view, 8> kGeospatial{
      "$near",          "$nearSphere", "$geoNear",     "$geoWithin",
      "$geoIntersects", "$within",     "$maxDistance", "$minDistance"};
  if (std::ranges::contains(kGeospatial, name)) {
    fail(Code::kNotImplemented, "{} is not supported: Sheaf has no geospatial queries", name);
  }
  fail(Code::kBadValue, "unknown operator: {}", name);
}

std::vector<FilterPointer> parse_operators(const Path& path, View operators, Nesting nesting) {
  std::vector<FilterPointer> filters;
  for (auto [name, operand] : operators) {
    if (name == "$options") {
      if (!operators.contains("$regex")) {
        fail(Code::kBadValue, "$options needs a $regex");
      }
      continue;
    }
    const FieldOperator* known = find_by_name(kFieldOperators, name);
    if (known == nullptr) {
      refuse_field_operator(name);
    }
    if (name == "$regex") {
      operand = regex_operand(operators, *nesting.scope.arena);
    }
    filters.push_back(known->parse({path, name, operand, nesting.scope}, nesting));
  }
  return filters;
}

std::vector<FilterPointer> parse_branches(Field clause, Nesting nesting) {
  if (!clause.value.is_array() || clause.value.as_view().empty()) {
    fail(Code::kBadValue, "{} argument must be a non-empty array", clause.name);
  }
  std::vector<FilterPointer> branches;
  for (const auto& [index, branch] : clause.value.as_view()) {
    if (!branch.is_document()) {
      fail(Code::kBadValue, "{} argument's entries must be objects", clause.name);
    }
    branches.push_back(parse_clauses(branch.as_view(), nesting.deeper()));
  }
  return branches;
}

FilterPointer parse_and(Field clause, Nesting nesting) {
  return all_of(parse_branches(clause, nesting));
}

FilterPointer parse_or(Field clause, Nesting nesting) {
  return any_of(parse_branches(clause, nesting), nesting.scope);
}

FilterPointer parse_nor(Field clause, Nesting nesting) {
  return none_of(parse_branches(clause, nesting));
}

FilterPointer parse_comment(Field /*clause*/, Nesting /*nesting*/) {
  return constant_filter(true);
}

FilterPointer parse_always(Field clause, Nesting /*nesting*/) {
  if (clause.value.to_exact_integer() != 1) {
    fail(Code::kFailedToParse, "{} takes the number 1", clause.name);
  }
  return constant_filter(clause.name == "$alwaysTrue");
}

FilterPointer parse_expression_clause(Field clause, Nesting nesting) {
  nesting.require_whole_document(clause.name);
  const ExpressionPointer expression = parse_expression(clause.value, nesting.scope);
  Dependencies dependencies;
  expression->add_dependencies(dependencies);
  std::vector<Expression::Equality> equalities;
  expression->add_implied_equalities(equalities);
  std::vector<FilterPointer> implied;
  for (const auto& [path, value] : equalities) {
    if (value.is_present() && !value.is(Type::kUndefined) && !value.is_array()) {
      implied.push_back(make_equality({*path, "$eq", value, nesting.scope}));
    }
  }
  const auto test = [expression](View document, Context& context) {
    return expression->evaluate(document, context).is_truthy();
  };
  return make_document_test(Kind::kExpression, clause, test, std::move(dependencies),
                            std::move(implied));
}

FilterPointer parse_schema_clause(Field clause, Nesting nesting) {
  nesting.require_whole_document(clause.name);
  const auto test = [schema = JsonSchema(clause.value)](View document, Context& /*context*/) {
    return schema.accepts(document);
  };
  return make_document_test(Kind::kOpaque, clause, test, {.whole_document = true});
}

FilterPointer parse_sample_rate(Field clause, Nesting nesting) {
  nesting.require_whole_document(clause.name);
  const double rate = clause.value.is_number() ? clause.value.to_double() : -1;
  if (!(rate >= 0 && rate <= 1)) {
    fail(Code::kBadValue, "$sampleRate takes a number from 0 to 1");
  }
  const auto test = [rate](View /*document*/, Context& /*context*/) {
    return random_fraction() < rate;
  };
  return make_document_test(Kind::kOpaque, clause, test, {.is_volatile = true});
}

FilterPointer parse_text(Field clause, Nesting nesting) {
  nesting.require_whole_document(clause.name);
  if (!clause.value.is_document()) {
    fail(Code::kBadValue, "$text takes an object such as {{$search: 'words'}}");
  }
  const auto test = [](View /*document*/, Context& /*context*/) -> bool {
    fail(Code::kBadValue, "$text cannot be used here: it needs a text index to answer it");
  };
  return make_document_test(Kind::kText, clause, test, {.whole_document = true});
}

struct ClauseOperator {
  std::string_view name;
  FilterPointer (*parse)(Field, Nesting);
};

constexpr std::array kClauseOperators{
    ClauseOperator{"$and", parse_and},
    ClauseOperator{"$or", parse_or},
    ClauseOperator{"$nor", parse_nor},
    ClauseOperator{"$expr", parse_expression_clause},
    ClauseOperator{"$jsonSchema", parse_schema_clause},
    ClauseOperator{"$text", parse_text},
    ClauseOperator{"$sampleRate", parse_sample_rate},
    ClauseOperator{"$comment", parse_comment},
    ClauseOperator{"$alwaysTrue", parse_always},
    ClauseOperator{"$alwaysFalse", parse_always},
};
static_assert(names_are_unique(kClauseOperators));

FilterPointer parse_element_match(const Condition& condition, Nesting nesting) {
  if (!condition.operand.is_document()) {
    fail(Code::kBadValue, "$elemMatch needs an object");
  }
  const View body = condition.operand.as_view();
  Nesting inner = nesting.deeper();
  inner.is_in_item = true;
  const std::string_view first = body.front().name;
  if (has_operators(body) && !is_reference_field(first) && first != "$where" &&
      find_by_name(kClauseOperators, first) == nullptr) {
    return make_element_test(Kind::kElementValue, condition.path,
                             parse_operators(Path(), body, inner));
  }
  return make_element_test(Kind::kElementFields, condition.path, {parse_clauses(body, inner)});
}

FilterPointer parse_clause(Field clause, Nesting nesting) {
  if (!clause.name.starts_with('$') || is_reference_field(clause.name)) {
    const Path path(clause.name);
    return has_operators(clause.value)
               ? all_of(parse_operators(path, clause.value.as_view(), nesting))
               : parse_plain_value({path, "$eq", clause.value, nesting.scope});
  }
  if (const ClauseOperator* known = find_by_name(kClauseOperators, clause.name)) {
    return known->parse(clause, nesting);
  }
  if (clause.name == "$where") {
    fail(Code::kNotImplemented,
         "$where is not supported: Sheaf runs no server-side JavaScript; use $expr");
  }
  fail(Code::kBadValue, "unknown top level operator: {}. {}", clause.name,
       clause.name == "$not" ? "To negate a whole filter, use $nor."
                             : "To reach a field whose name starts with '$', use $getField.");
}

FilterPointer parse_clauses(View specification, Nesting nesting) {
  std::vector<FilterPointer> filters;
  for (const Field& clause : specification) {
    filters.push_back(parse_clause(clause, nesting));
  }
  return all_of(std::move(filters));
}

}  // namespace

FilterPointer parse_filter(View specification, const Scope& scope) {
  return parse_clauses(specification, {scope});
}

FilterPointer parse_item_filter(View specification, const Scope& scope) {
  return parse_clauses(specification, {.scope = scope, .is_in_item = true});
}

bool is_field_condition(Value value) {
  const std::string_view first = value.is_document() ? value.as_view().front().name : "";
  return first == "$options" || find_by_name(kFieldOperators, first) != nullptr;
}

std::vector<std::string_view> filter_operator_names() {
  std::vector<std::string_view> names;
  names.append_range(std::views::transform(kFieldOperators, &FieldOperator::name));
  names.append_range(std::views::transform(kClauseOperators, &ClauseOperator::name));
  return names;
}

}  // namespace sheaf::expr
