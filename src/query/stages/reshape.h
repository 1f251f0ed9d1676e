#pragma once

#include "expr/projection.h"
#include "query/pipeline.h"

namespace sheaf::query {

/// Makes one document of each: the projection of `find`, `$project`, `$set` and their relatives.
class ReshapeStage : public Stage {
 public:
  ReshapeStage(bson::Field stage, expr::ProjectionPointer projection)
      : Stage(stage.name, stage.value, Flow::kEachRow), projection_(std::move(projection)) {}

  const expr::Projection& projection() const { return *projection_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override;
  bool lets_filter_pass(std::string_view path) const override {
    return projection_->preserves(path);
  }
  bool is_one_to_one() const override { return true; }
  std::string_view plan_name() const override;
  void describe(bson::Builder& output) const override;

 private:
  expr::ProjectionPointer projection_;
};

void parse_reshape(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
