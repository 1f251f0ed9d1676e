#pragma once

#include <functional>
#include <vector>

#include "bson/builder.h"

namespace sheaf::expr {

/// The operand of `$jsonSchema`: JSON Schema draft 4 with `bsonType`. Borrows its specification.
class JsonSchema {
 public:
  /// Tests a value. On a failure it adds its reasons to `report`, unless that is null.
  using Check = std::function<bool(bson::Value, bson::Builder* report)>;

  explicit JsonSchema(bson::Value specification);

  bool accepts(bson::Value value) const;

  /// Appends an array called `name`, with an entry for each rule that `value` breaks.
  void explain(std::string_view name, bson::Value value, bson::Builder& report) const;
  /// Appends the `title` and `description`, where the schema has them.
  void describe(bson::Builder& report) const;

 private:
  struct Definition;

  /// One keyword, with the siblings that qualify it.
  struct Rule {
    const Definition* definition;
    Check check;

    bool holds(bson::Value value, bson::Builder* report) const;
  };

  bson::View specification_;
  std::vector<Rule> rules_;
};

}  // namespace sheaf::expr
