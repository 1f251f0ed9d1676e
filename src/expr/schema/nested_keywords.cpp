#include <algorithm>

#include "base/function_ref.h"
#include "expr/path.h"
#include "expr/regex.h"
#include "expr/schema/keywords.h"

namespace sheaf::expr::schema {

using bson::Builder;
using bson::Field;
using bson::Value;
using bson::View;

namespace {

/// A dot in a name steps into a subdocument, as in a filter.
Value property_of(View document, std::string_view name) {
  if (!name.contains('.')) {
    return document[name];
  }
  const Path path(name);
  Value found = path.find_without_arrays(document);
  path.for_each_value(document, [&](Value value) { found = found.is_present() ? found : value; });
  return found;
}

/// Whether `document` has all of `names`; those that it lacks go to `report`.
bool has_properties(View document, View names, Builder* report) {
  bool holds = true;
  for (const auto& [index, name] : names) {
    if (property_of(document, name.as_string()).is_missing()) {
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

/// The schema of `additionalProperties` or `additionalItems`; nothing where it is a boolean.
std::optional<JsonSchema> additional_schema(const Keyword& keyword) {
  keyword.require(keyword.value.is_bool() || keyword.value.is_document(), "a boolean or an object");
  return keyword.value.is_bool() ? std::nullopt : std::optional(JsonSchema(keyword.value));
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

}  // namespace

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
        holds &= accepts_part(schema, property_of(value.as_view(), name), {{"propertyName", name}},
                              report);
      }
      return holds;
    });
  };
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

}  // namespace sheaf::expr::schema
