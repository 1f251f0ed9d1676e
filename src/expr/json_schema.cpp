#include "expr/json_schema.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/table.h"
#include "bson/compare.h"
#include "bson/intel_decimal.h"
#include "bson/key.h"
#include "expr/filter_nodes.h"
#include "expr/number.h"
#include "expr/regex.h"
#include "expr/text.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Field;
using bson::Rank;
using bson::Type;
using bson::Value;
using bson::View;
using Check = JsonSchema::Check;

/// One keyword in its schema.
struct Keyword {
  std::string_view name;
  Value value;
  View schema;

  void require(bool holds, std::string_view what, Code code = Code::kTypeMismatch) const {
    if (!holds) {
      fail(code, "$jsonSchema keyword '{}' must be {}", name, what);
    }
  }

  View object() const {
    require(value.is_document(), "an object");
    return value.as_view();
  }

  View list() const {
    require(value.is_array(), "an array");
    require(!value.as_view().empty(), "an array that is not empty", Code::kFailedToParse);
    return value.as_view();
  }

  /// Starts the report of a failure, and says whether there is one to write.
  bool reports(Builder* report, std::string_view qualifier = {}) const {
    if (report != nullptr) {
      report->open_document("specifiedAs").append(name, value);
      report->append(qualifier, qualifier.empty() ? Value() : schema[qualifier]).close();
    }
    return report != nullptr;
  }

  bool verdict(bool holds, std::string_view reason, Value considered, Builder* report,
               Field detail = {}, std::string_view qualifier = {}) const {
    if (!holds && reports(report, qualifier)) {
      report->append("reason", reason).append("consideredValue", considered).append(detail);
    }
    return holds;
  }
};

/// Equal for values that JSON holds equal, where the order of fields does not count.
std::string unordered_key(Value value) {
  if (!value.is_document() && !value.is_array()) {
    return bson::key_of(value);
  }
  std::vector<std::string> fields;
  for (const auto& [name, item] : value.as_view()) {
    fields.push_back(bson::key_of(name) + unordered_key(item));
  }
  std::ranges::sort(fields);
  std::string key(1, static_cast<char>(value.rank()));
  for (const std::string& field : fields) {
    key += field;
  }
  return key + '\0';
}

/// The first item that equals an earlier one, or missing.
Value first_repeat(View items) {
  std::set<std::string> seen;
  for (const auto& [index, item] : items) {
    if (!seen.insert(unordered_key(item)).second) {
      return item;
    }
  }
  return {};
}

View distinct_items(const Keyword& keyword) {
  keyword.require(first_repeat(keyword.list()).is_missing(), "free of repeats",
                  Code::kFailedToParse);
  return keyword.list();
}

View distinct_names(const Keyword& keyword) {
  for (const auto& [index, name] : keyword.list()) {
    keyword.require(name.is_string(), "made of strings");
  }
  return distinct_items(keyword);
}

Value bson_name_of_json_type(std::string_view name) {
  constexpr std::array<Field, 6> kJsonTypes{{{"object", "object"},
                                             {"array", "array"},
                                             {"number", "number"},
                                             {"boolean", "bool"},
                                             {"string", "string"},
                                             {"null", "null"}}};
  const Field* type = find_by_name(kJsonTypes, name);
  if (type == nullptr) {
    fail(name == "integer" ? Code::kFailedToParse : Code::kBadValue,
         "$jsonSchema has no type '{}'; bsonType has more", name);
  }
  return type->value;
}

Check check_type(const Keyword& keyword) {
  keyword.require(!keyword.schema.contains("type") || !keyword.schema.contains("bsonType"),
                  "the only one of 'type' and 'bsonType'", Code::kFailedToParse);
  Builder names;
  const auto add = [&](Value name) {
    keyword.require(name.is_string(), "a string or an array of strings");
    names.push(keyword.name == "type" ? bson_name_of_json_type(name.as_string()) : name);
  };
  if (keyword.value.is_array()) {
    for (const auto& [index, name] : distinct_names(keyword)) {
      add(name);
    }
  } else {
    add(keyword.value);
  }
  return [keyword, types = parse_types(Value::array(names.view()))](Value value, Builder* report) {
    return std::ranges::find(types, value.type()) != types.end() ||
           keyword.verdict(false, "type did not match", value, report,
                           {"consideredType", type_name(value.type())});
  };
}

Check check_enum(const Keyword& keyword) {
  std::set<std::string> allowed;
  for (const auto& [index, item] : distinct_items(keyword)) {
    allowed.insert(unordered_key(item));
  }
  return [keyword, allowed](Value value, Builder* report) {
    return keyword.verdict(allowed.contains(unordered_key(value)), "value was not found in enum",
                           value, report);
  };
}

Check check_bound(const Keyword& keyword) {
  keyword.require(keyword.value.is_number(), "a number");
  const bool is_minimum = keyword.name == "minimum";
  const std::string_view qualifier = is_minimum ? "exclusiveMinimum" : "exclusiveMaximum";
  const bool is_exclusive = keyword.schema[qualifier].is_truthy();
  return [=](Value value, Builder* report) {
    const auto order = bson::compare(value, keyword.value);
    const bool holds = value.is_nan() == keyword.value.is_nan() &&
                       (order == 0 ? !is_exclusive : (order > 0) == is_minimum);
    return keyword.verdict(holds, "comparison failed", value, report, {}, qualifier);
  };
}

Check check_exclusive(const Keyword& keyword) {
  keyword.require(keyword.value.is_bool(), "a boolean");
  keyword.require(
      keyword.schema.contains(keyword.name == "exclusiveMinimum" ? "minimum" : "maximum"),
      "given together with its bound", Code::kFailedToParse);
  return nullptr;
}

Check check_multiple(const Keyword& keyword) {
  keyword.require(keyword.value.is_number(), "a number");
  keyword.require(bson::compare(keyword.value, 0) > 0, "positive", Code::kFailedToParse);
  return [keyword, divisor = to_decimal(keyword.value)](Value value, Builder* report) {
    _IDEC_flags flags = 0;
    const BID_UINT128 rest = bid128_fmod(to_intel(to_decimal(value)), to_intel(divisor), &flags);
    return keyword.verdict(bson::from_intel(rest).is_zero(),
                           "considered value is not a multiple of the specified value", value,
                           report);
  };
}

/// `minLength`, `maxItems` and their like.
Check check_count(const Keyword& keyword) {
  const int64_t bound = keyword.value.to_exact_integer().value_or(-1);
  keyword.require(bound >= 0, "a whole number that is not negative", Code::kFailedToParse);
  return
      [keyword, bound, is_minimum = keyword.name.starts_with("min")](Value value, Builder* report) {
        const auto count = static_cast<int64_t>(
            value.is_string() ? count_code_points(value.as_string()) : value.as_view().count());
        const bool holds = is_minimum ? count >= bound : count <= bound;
        if (value.is_string()) {
          return keyword.verdict(holds, "specified string length was not satisfied", value, report);
        }
        if (value.is_array()) {
          return keyword.verdict(holds, "array did not match specified length", value, report,
                                 {"numberOfItems", Value::integer(count)});
        }
        return keyword.verdict(holds, "specified number of properties was not satisfied", {},
                               report, {"numberOfProperties", Value::integer(count)});
      };
}

Check check_pattern(const Keyword& keyword) {
  keyword.require(keyword.value.is_string(), "a string");
  return [keyword, regex = Regex(keyword.value.as_string(), "")](Value value, Builder* report) {
    return keyword.verdict(regex.matches(value.as_string()), "regular expression did not match",
                           value, report);
  };
}

Check check_unique(const Keyword& keyword) {
  keyword.require(keyword.value.is_bool(), "a boolean");
  return [keyword](Value value, Builder* report) {
    const Value repeat = keyword.value.as_bool() ? first_repeat(value.as_view()) : Value();
    return keyword.verdict(repeat.is_missing(), "found a duplicate item", value, report,
                           {"duplicatedValue", repeat});
  };
}

/// Whether `document` has all of `names`; those that it lacks go to `report`.
bool has_properties(View document, View names, Builder* report) {
  bool holds = true;
  for (const auto& [index, name] : names) {
    if (!document.contains(name.as_string())) {
      holds = false;
      if (report != nullptr) {
        report->push(name);
      }
    }
  }
  return holds;
}

/// Gives `check` an array called `name` to list its failures in, if there is a report.
bool listing(std::string_view name, Builder* report, FunctionRef<bool()> check) {
  if (report == nullptr) {
    return check();
  }
  report->open_array(name);
  const bool holds = check();
  report->close();
  return holds;
}

/// Tests one part of a value, and lists a failure under the fields of `label`.
bool accepts_part(const JsonSchema& schema, Value part, std::initializer_list<Field> label,
                  Builder* report) {
  const bool holds = part.is_missing() || schema.accepts(part);
  if (!holds && report != nullptr) {
    report->push_document();
    for (const Field& field : label) {
      report->append(field);
    }
    schema.describe(*report);
    schema.explain("details", part, *report);
    report->close();
  }
  return holds;
}

Check check_required(const Keyword& keyword) {
  return [keyword, names = distinct_names(keyword)](Value value, Builder* report) {
    keyword.reports(report);
    return listing("missingProperties", report,
                   [&] { return has_properties(value.as_view(), names, report); });
  };
}

Check check_properties(const Keyword& keyword) {
  std::vector<std::pair<std::string_view, JsonSchema>> properties;
  for (const auto& [name, schema] : keyword.object()) {
    properties.emplace_back(name, schema);
  }
  return [properties](Value value, Builder* report) {
    return listing("propertiesNotSatisfied", report, [&] {
      bool holds = true;
      for (const auto& [name, schema] : properties) {
        holds &= accepts_part(schema, value.as_view()[name], {{"propertyName", name}}, report);
      }
      return holds;
    });
  };
}

struct PatternProperty {
  std::string_view pattern;
  Regex regex;
  JsonSchema schema;
};

std::vector<PatternProperty> pattern_properties(View schema) {
  std::vector<PatternProperty> patterns;
  const Keyword keyword{"patternProperties", schema["patternProperties"]};
  for (const auto& [pattern, inner] : keyword.value.is_present() ? keyword.object() : View()) {
    patterns.push_back({pattern, Regex(pattern, ""), JsonSchema(inner)});
  }
  return patterns;
}

Check check_pattern_properties(const Keyword& keyword) {
  return [patterns = pattern_properties(keyword.schema)](Value value, Builder* report) {
    return listing("details", report, [&] {
      bool holds = true;
      for (const auto& [pattern, regex, schema] : patterns) {
        for (const auto& [name, item] : value.as_view()) {
          holds &= !regex.matches(name) ||
                   accepts_part(schema, item, {{"propertyName", name}, {"regexMatched", pattern}},
                                report);
        }
      }
      return holds;
    });
  };
}

/// The schema of `additionalProperties` or `additionalItems`; nothing where it is a boolean.
std::optional<JsonSchema> additional_schema(const Keyword& keyword) {
  keyword.require(keyword.value.is_bool() || keyword.value.is_document(), "a boolean or an object");
  return keyword.value.is_bool() ? std::nullopt : std::optional(JsonSchema(keyword.value));
}

Check check_additional_properties(const Keyword& keyword) {
  const std::optional<JsonSchema> schema = additional_schema(keyword);
  const Value properties = keyword.schema["properties"];
  const View named = properties.is_document() ? properties.as_view() : View();
  std::vector<Regex> patterns;
  const Value by_pattern = keyword.schema["patternProperties"];
  for (const auto& [pattern, inner] : by_pattern.is_document() ? by_pattern.as_view() : View()) {
    patterns.emplace_back(pattern, "");
  }
  return [=](Value value, Builder* report) {
    Builder unwanted;
    for (const Field& field : value.as_view()) {
      const auto covers = [&](const Regex& regex) { return regex.matches(field.name); };
      if (named.contains(field.name) || std::ranges::any_of(patterns, covers)) {
        continue;
      }
      if (!keyword.value.is_truthy()) {
        unwanted.push(field.name);
      } else if (schema && !schema->accepts(field.value)) {
        if (report != nullptr) {
          report->append("reason", "at least one additional property did not match the subschema");
          schema->explain("details", field.value, report->append("failingProperty", field.name));
        }
        return false;
      }
    }
    if (!unwanted.view().empty() && keyword.reports(report)) {
      report->append("additionalProperties", Value::array(unwanted.view()));
    }
    return unwanted.view().empty();
  };
}

Check check_dependencies(const Keyword& keyword) {
  std::vector<std::pair<Field, std::optional<JsonSchema>>> dependencies;
  for (const Field& field : keyword.object()) {
    if (field.value.is_document()) {
      dependencies.emplace_back(field, field.value);
    } else {
      distinct_names({keyword.name, field.value});
      dependencies.emplace_back(field, std::nullopt);
    }
  }
  return [dependencies](Value value, Builder* report) {
    return listing("failingDependencies", report, [&] {
      bool holds = true;
      for (const auto& [field, schema] : dependencies) {
        const Field label{"conditionalProperty", field.name};
        Builder lacking;
        if (!value.as_view().contains(field.name)) {
          continue;
        }
        if (schema) {
          holds &= accepts_part(*schema, value, {label}, report);
        } else if (!has_properties(value.as_view(), field.value.as_view(), &lacking)) {
          holds = false;
          if (report != nullptr) {
            report->push(
                bson::document({label, {"missingProperties", Value::array(lacking.view())}}));
          }
        }
      }
      return holds;
    });
  };
}

/// Whether the items from position `first` on satisfy `schema`.
bool accepts_items(const JsonSchema& schema, View items, size_t first, std::string_view reason,
                   Builder* report) {
  size_t position = 0;
  for (const auto& [index, item] : items) {
    if (position >= first && !schema.accepts(item)) {
      if (report != nullptr) {
        report->append("reason", reason).append("itemIndex", static_cast<int32_t>(position));
        schema.explain("details", item, *report);
      }
      return false;
    }
    ++position;
  }
  return true;
}

std::vector<JsonSchema> schemas_in(View list) {
  std::vector<JsonSchema> schemas;
  for (const auto& [index, schema] : list) {
    schemas.emplace_back(schema);
  }
  return schemas;
}

Check check_items(const Keyword& keyword) {
  if (!keyword.value.is_array()) {
    return [schema = JsonSchema(keyword.value)](Value value, Builder* report) {
      return accepts_items(schema, value.as_view(), 0,
                           "At least one item did not match the sub-schema", report);
    };
  }
  return [schemas = schemas_in(keyword.value.as_view())](Value value, Builder* report) {
    return listing("details", report, [&] {
      bool holds = true;
      for (int32_t index = 0; index < std::ssize(schemas); ++index) {
        holds &=
            accepts_part(schemas[index], value.as_view().at(index), {{"index", index}}, report);
      }
      return holds;
    });
  };
}

Check check_additional_items(const Keyword& keyword) {
  const std::optional<JsonSchema> schema = additional_schema(keyword);
  if (!keyword.schema["items"].is_array()) {
    return nullptr;
  }
  const size_t first = keyword.schema["items"].as_view().count();
  return [=](Value value, Builder* report) {
    if (schema) {
      return accepts_items(*schema, value.as_view(), first,
                           "At least one additional item did not match the sub-schema", report);
    }
    return keyword.verdict(keyword.value.as_bool() || value.as_view().count() <= first,
                           "found additional items", value, report);
  };
}

/// `allOf`, `anyOf` and `oneOf`.
Check check_combination(const Keyword& keyword) {
  return [name = keyword.name, schemas = schemas_in(keyword.list())](Value value, Builder* report) {
    std::ptrdiff_t accepting = 0;
    listing("schemasNotSatisfied", report, [&] {
      for (int32_t index = 0; index < std::ssize(schemas); ++index) {
        accepting += accepts_part(schemas[index], value, {{"index", index}}, report) ? 1 : 0;
      }
      return true;
    });
    if (name == "oneOf" && accepting > 1 && report != nullptr) {
      report->append("reason", "more than one subschema matched");
    }
    return name == "anyOf" ? accepting > 0
                           : accepting == (name == "oneOf" ? 1 : std::ssize(schemas));
  };
}

Check check_not(const Keyword& keyword) {
  return [schema = JsonSchema(keyword.value)](Value value, Builder* report) {
    if (report != nullptr) {
      report->append("reason", "child expression matched");
    }
    return !schema.accepts(value);
  };
}

Check check_annotation(const Keyword& keyword) {
  keyword.require(keyword.value.is_string(), "a string");
  return nullptr;
}

}  // namespace

struct JsonSchema::Definition {
  std::string_view name;
  /// The only kind of value that the keyword restricts, if there is one.
  std::optional<Rank> restricts;
  /// Gives no check for a keyword that only annotates or qualifies.
  Check (*parse)(const Keyword&);
};

JsonSchema::JsonSchema(Value specification) {
  // In the order in which failures are reported.
  static constexpr auto kKeywords = std::to_array<Definition>({
      {"pattern", Rank::kString, check_pattern},
      {"maxLength", Rank::kString, check_count},
      {"minLength", Rank::kString, check_count},
      {"multipleOf", Rank::kNumber, check_multiple},
      {"maximum", Rank::kNumber, check_bound},
      {"minimum", Rank::kNumber, check_bound},
      {"exclusiveMaximum", Rank::kNumber, check_exclusive},
      {"exclusiveMinimum", Rank::kNumber, check_exclusive},
      {"minItems", Rank::kArray, check_count},
      {"maxItems", Rank::kArray, check_count},
      {"uniqueItems", Rank::kArray, check_unique},
      {"items", Rank::kArray, check_items},
      {"additionalItems", Rank::kArray, check_additional_items},
      {"properties", Rank::kDocument, check_properties},
      {"additionalProperties", Rank::kDocument, check_additional_properties},
      {"patternProperties", Rank::kDocument, check_pattern_properties},
      {"required", Rank::kDocument, check_required},
      {"minProperties", Rank::kDocument, check_count},
      {"maxProperties", Rank::kDocument, check_count},
      {"dependencies", Rank::kDocument, check_dependencies},
      {"allOf", {}, check_combination},
      {"anyOf", {}, check_combination},
      {"oneOf", {}, check_combination},
      {"not", {}, check_not},
      {"enum", {}, check_enum},
      {"type", {}, check_type},
      {"bsonType", {}, check_type},
      {"title", {}, check_annotation},
      {"description", {}, check_annotation},
  });
  if (!specification.is_document()) {
    fail(Code::kTypeMismatch, "a $jsonSchema and each schema within it must be an object");
  }
  specification_ = specification.as_view();
  for (const auto& [name, value] : specification_) {
    const Definition* definition = find_by_name(kKeywords, name);
    if (definition == nullptr) {
      fail(Code::kFailedToParse, "$jsonSchema does not support the keyword '{}'", name);
    }
    if (Check check = definition->parse({name, value, specification_})) {
      rules_.push_back({definition, std::move(check)});
    }
  }
  std::ranges::sort(rules_, {}, &Rule::definition);
}

bool JsonSchema::Rule::holds(Value value, Builder* report) const {
  const bool is_exempt =
      definition->restricts && (definition->restricts != value.rank() || value.is(Type::kSymbol));
  return is_exempt || check(value, report);
}

bool JsonSchema::accepts(Value value) const {
  return std::ranges::all_of(rules_, [&](const Rule& rule) { return rule.holds(value, nullptr); });
}

void JsonSchema::explain(std::string_view name, Value value, Builder& report) const {
  report.open_array(name);
  for (const Rule& rule : rules_) {
    if (!rule.holds(value, nullptr)) {
      rule.holds(value, &report.push_document().append("operatorName", rule.definition->name));
      report.close();
    }
  }
  report.close();
}

void JsonSchema::describe(Builder& report) const {
  report.append("title", specification_["title"]);
  report.append("description", specification_["description"]);
}

}  // namespace sheaf::expr
