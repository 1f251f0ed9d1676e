#pragma once

#include <string>
#include <vector>

#include "query/stage.h"

namespace sheaf::query {

/// The top-level fields that hold whatever some Dependencies name.
class FieldSet {
 public:
  explicit FieldSet(const expr::Dependencies& needed);

  std::span<const std::string> names() const { return names_; }

  /// `document` without the other fields, in `scratch` unless the whole is needed.
  bson::View keep(bson::View document, bson::Builder& scratch) const;

 private:
  bool keeps_all_;
  std::vector<std::string> names_;
};

/// Drops the fields that no later stage reads, before a stage that copies its documents.
class KeepFieldsStage : public Stage {
 public:
  explicit KeepFieldsStage(const expr::Dependencies& needed)
      : Stage("$keepFields", bson::View(), Flow::kEachRow), fields_(needed) {}

  const FieldSet& fields() const { return fields_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& /*needed*/) const override {}
  bool is_one_to_one() const override { return true; }
  std::string_view plan_name() const override { return "PROJECTION_SIMPLE"; }
  void describe(bson::Builder& output) const override;

 private:
  FieldSet fields_;
};

}  // namespace sheaf::query
