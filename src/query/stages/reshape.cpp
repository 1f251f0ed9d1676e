#include "query/stages/reshape.h"

#include "query/row_reader.h"

namespace sheaf::query {
namespace {

class ReshapeStream : public ExpandingStream {
 public:
  ReshapeStream(const ReshapeStage& stage, Execution& execution, StreamPointer input)
      : ExpandingStream(stage, execution, std::move(input)), projection_(stage.projection()) {}

 private:
  bool expand(const Row& row, Batch& batch, size_t /*wanted*/) override {
    projection_.apply(row.document, evaluator_.begin(row), builder_);
    emit(row, batch);
    return true;
  }

  const expr::Projection& projection_;
};

/// Whether a projection only includes whole top-level fields.
bool is_simple(bson::View specification) {
  for (const auto& [name, value] : specification) {
    if (!(value.is_number() || value.is_bool()) || name.contains('.')) {
      return false;
    }
  }
  return true;
}

}  // namespace

StreamPointer ReshapeStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<ReshapeStream>(*this, execution, std::move(input));
}

void ReshapeStage::add_needs(expr::Dependencies& needed) const {
  if (!projection_->passes_other_fields()) {
    forget_fields(needed);
  }
  projection_->add_dependencies(needed);
}

std::string_view ReshapeStage::plan_name() const {
  if (name() != "$project") {
    return {};
  }
  return is_simple(specification().as_view()) ? "PROJECTION_SIMPLE" : "PROJECTION_DEFAULT";
}

void ReshapeStage::describe(bson::Builder& output) const {
  if (name() == "$project") {
    output.append("transformBy", specification());
  }
}

void parse_reshape(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  pipeline.push_back(
      std::make_shared<ReshapeStage>(stage, expr::parse_reshaping_stage(stage, parsing.scope)));
}

}  // namespace sheaf::query
