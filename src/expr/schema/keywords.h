#pragma once

#include "expr/schema/json_schema.h"

namespace sheaf::expr::schema {

using Check = JsonSchema::Check;

/// One keyword in its schema.
struct Keyword {
  std::string_view name;
  bson::Value value;
  bson::View schema;

  void require(bool holds, std::string_view what, Code code = Code::kTypeMismatch) const {
    if (!holds) {
      fail(code, "$jsonSchema keyword '{}' must be {}", name, what);
    }
  }

  bson::View object() const {
    require(value.is_document(), "an object");
    return value.as_view();
  }

  bson::View list() const {
    require(value.is_array(), "an array");
    require(!value.as_view().empty(), "an array that is not empty", Code::kFailedToParse);
    return value.as_view();
  }

  /// Starts the report of a failure, and says whether there is one to write.
  bool reports(bson::Builder* report, std::string_view qualifier = {}) const {
    if (report != nullptr) {
      report->open_document("specifiedAs").append(name, value);
      report->append(qualifier, qualifier.empty() ? bson::Value() : schema[qualifier]).close();
    }
    return report != nullptr;
  }

  bool verdict(bool holds, std::string_view reason, bson::Value considered, bson::Builder* report,
               bson::Field detail = {}, std::string_view qualifier = {}) const {
    if (!holds && reports(report, qualifier)) {
      report->append("reason", reason).append("consideredValue", considered).append(detail);
    }
    return holds;
  }
};

/// The value of `keyword`, which must be a list of different strings.
bson::View distinct_names(const Keyword& keyword);

// Keywords that test a value itself.
Check check_type(const Keyword& keyword);
Check check_enum(const Keyword& keyword);
Check check_bound(const Keyword& keyword);
Check check_exclusive(const Keyword& keyword);
Check check_multiple(const Keyword& keyword);
Check check_count(const Keyword& keyword);
Check check_pattern(const Keyword& keyword);
Check check_unique(const Keyword& keyword);
Check check_annotation(const Keyword& keyword);

// Keywords that look into objects and arrays, or hold schemas of their own.
Check check_required(const Keyword& keyword);
Check check_properties(const Keyword& keyword);
Check check_pattern_properties(const Keyword& keyword);
Check check_additional_properties(const Keyword& keyword);
Check check_dependencies(const Keyword& keyword);
Check check_items(const Keyword& keyword);
Check check_additional_items(const Keyword& keyword);
Check check_combination(const Keyword& keyword);
Check check_not(const Keyword& keyword);

}  // namespace sheaf::expr::schema
