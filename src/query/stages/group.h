#pragma once

#include <vector>

#include "expr/accumulator.h"
#include "query/pipeline.h"

namespace sheaf::query {

/// A field of each group's document.
struct GroupField {
  std::string_view name;
  expr::AccumulatorPointer accumulator;
};

/// Parses `{total: {$sum: "$n"}, ...}`, leaving out `_id`.
std::vector<GroupField> parse_group_fields(bson::View fields, const expr::Scope& scope);

/// `$group`. Unless it spills, groups come in the order of their first rows.
class GroupStage : public Stage {
 public:
  GroupStage(bson::Value specification, expr::ExpressionPointer key, std::vector<GroupField> fields,
             const bson::Collator* collator)
      : Stage("$group", specification, Flow::kShares),
        key_(std::move(key)),
        fields_(std::move(fields)),
        collator_(collator) {}

  const expr::Expression& key() const { return *key_; }
  std::span<const GroupField> fields() const { return fields_; }
  const bson::Collator* collator() const { return collator_; }

  /// The `_id` of the group that `document` belongs to.
  bson::Value id_of(bson::View document, expr::Context& context) const {
    const bson::Value id = key_->evaluate(document, context);
    return id.is_present() ? id : bson::Value::null();
  }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override;
  double estimate_rows(double input_rows) const override;

 private:
  expr::ExpressionPointer key_;
  std::vector<GroupField> fields_;
  const bson::Collator* collator_;
};

void parse_group(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
