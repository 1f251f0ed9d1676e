#pragma once

#include "expr/filter.h"
#include "query/pipeline.h"

namespace sheaf::query {

/// `$match`. The planner takes the one at the front of a pipeline into the plan's source.
class MatchStage : public Stage {
 public:
  explicit MatchStage(expr::FilterPointer filter)
      : Stage("$match", {}, Flow::kEachRow), filter_(std::move(filter)) {}

  const expr::FilterPointer& filter() const { return filter_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override { filter_->add_dependencies(needed); }
  double estimate_rows(double input_rows) const override;
  void describe(bson::Builder& output) const override;

 private:
  expr::FilterPointer filter_;
};

void parse_match(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

/// Appends `filter` as a field of explain, unless it is null.
void describe_filter(std::string_view name, const expr::FilterPointer& filter,
                     bson::Builder& output);

}  // namespace sheaf::query
