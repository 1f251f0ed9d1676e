#include "query/stages/union_with.h"

#include "bson/options.h"
#include "query/subquery.h"

namespace sheaf::query {
namespace {

class UnionWithStream : public Stream {
 public:
  UnionWithStream(const Stage& stage, Execution& execution, StreamPointer input, const Plan& other)
      : Stream(stage, execution, std::move(input)), other_(&other) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (input_->next(batch, wanted)) {
      return true;
    }
    if (other_ == nullptr) {
      return false;
    }
    input_ = open_plan(*std::exchange(other_, nullptr), execution_);
    return true;
  }

  /// Null once it has become the input.
  const Plan* other_;
};

class UnionWithStage : public Stage {
 public:
  UnionWithStage(bson::Field stage, Plan other)
      : Stage(stage.name, stage.value), other_(std::move(other)) {}

  StreamPointer open(StreamPointer input, Execution& execution) const override {
    return std::make_unique<UnionWithStream>(*this, execution, std::move(input), other_);
  }
  void add_needs(expr::Dependencies& /*needed*/) const override {}
  double estimate_rows(double input_rows) const override {
    return input_rows + other_.back().estimate.rows;
  }

 private:
  Plan other_;
};

}  // namespace

void parse_union_with(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  bson::Value name = stage.value;
  bson::View stages;
  if (!stage.value.is_string()) {
    const auto options = bson::Options::of(stage.value, stage.name);
    name = options.allow({"coll", "pipeline"})["coll"];
    stages = options.array("pipeline").value_or(bson::View());
  }
  Query query(parsing, source_collection(name, stages, parsing, stage.name));
  query.add_stages(stages);
  pipeline.push_back(std::make_shared<UnionWithStage>(stage, choose_plan(query).plan));
}

}  // namespace sheaf::query
