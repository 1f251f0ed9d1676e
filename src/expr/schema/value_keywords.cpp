#include <algorithm>
#include <array>
#include <set>

#include "base/table.h"
#include "bson/key.h"
#include "expr/filter_nodes.h"
#include "expr/number.h"
#include "expr/regex.h"
#include "expr/schema/keywords.h"
#include "expr/text.h"

namespace sheaf::expr::schema {

using bson::Builder;
using bson::Field;
using bson::Value;
using bson::View;

namespace {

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

Value bson_name_of_json_type(std::string_view name) {
  static constexpr std::array<Field, 6> kJsonTypes{{{"object", "object"},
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

}  // namespace

View distinct_names(const Keyword& keyword) {
  for (const auto& [index, name] : keyword.list()) {
    keyword.require(name.is_string(), "made of strings");
  }
  return distinct_items(keyword);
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
    return std::ranges::contains(types, value.type()) ||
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
    Arena arena;
    return keyword.verdict(!remainder(value, divisor, arena).is_truthy(),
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

Check check_annotation(const Keyword& keyword) {
  keyword.require(keyword.value.is_string(), "a string");
  return nullptr;
}

}  // namespace sheaf::expr::schema
