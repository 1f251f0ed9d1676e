#include "expr/schema/json_schema.h"

#include <algorithm>
#include <array>

#include "base/table.h"
#include "expr/schema/keywords.h"

namespace sheaf::expr {

using bson::Builder;
using bson::Rank;
using bson::Type;
using bson::Value;
using namespace schema;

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
