#pragma once

#include <vector>

#include "query/pipeline.h"

namespace sheaf::query {

/// Gives one document with the number of rows, or none if there are no rows. It makes no row that
/// its input can count instead.
class CountStage : public Stage {
 public:
  /// The document has `id` as its `_id`, unless that is missing, and the count under each name.
  CountStage(bson::Field stage, bson::Value id, std::vector<std::string_view> names)
      : Stage(stage.name, stage.value, Flow::kShares), id_(id), names_(std::move(names)) {}

  bson::View document_for(uint64_t count, Arena& arena) const;

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override { forget_fields(needed); }
  double estimate_rows(double /*input_rows*/) const override { return 1; }

 private:
  bson::Value id_;
  std::vector<std::string_view> names_;
};

void parse_count(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
