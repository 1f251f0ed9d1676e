#include "query/stages/facet.h"

#include <algorithm>

#include "query/spool.h"
#include "query/stages/keep_fields.h"
#include "query/subquery.h"

namespace sheaf::query {
namespace {

class FacetStage : public Stage {
 public:
  FacetStage(bson::Field stage, const Parsing& parsing) : Stage(stage.name, stage.value) {
    if (!stage.value.is_document() || stage.value.as_view().empty()) {
      fail(Code{40169}, "$facet takes an object of one or more pipelines");
    }
    for (const auto& [field, stages] : stage.value.as_view()) {
      expr::check_field_name(field);
      if (!stages.is_array()) {
        fail(Code{40170}, "the facet '{}' must be an array of stages", field);
      }
      Pipeline pipeline;
      parse_pipeline(stages.as_view(), parsing.nested(), pipeline);
      if (std::ranges::any_of(pipeline, as<FacetStage>)) {
        fail(Code{40600}, "$facet is not allowed to be used within a $facet stage");
      }
      needs_.add(needs_of(pipeline));
      facets_.emplace_back(field, plan_over_input(std::move(pipeline), *parsing.execution));
    }
  }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override {
    forget_fields(needed);
    needed.add(needs_);
  }
  double estimate_rows(double /*input_rows*/) const override { return 1; }

  bson::View run(const Stream& owner, Stream& input, Arena& arena) const {
    Spool rows(owner, owner.execution().tuning.memory_budget / 2);
    const FieldSet fields(needs_);
    bson::Builder builder;
    input.for_each_row([&](const Row& row) {
      rows.add({fields.keep(row.document, builder), row.id, row.metadata});
    });
    builder.clear();
    for (const auto& [field, plan] : facets_) {
      builder.open_array(field);
      open_plan(plan, owner.execution(), rows.replay())->for_each_row([&](const Row& row) {
        builder.push(row.document);
      });
      builder.close();
    }
    return builder.finish(arena);
  }

 private:
  std::vector<std::pair<std::string_view, Plan>> facets_;
  expr::Dependencies needs_;
};

class FacetStream : public Stream {
 public:
  FacetStream(const FacetStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), facet_(stage) {}

 private:
  bool produce(Batch& batch, size_t /*wanted*/) override {
    batch.rows.push_back({facet_.run(*this, *input_, batch.arena)});
    return false;
  }

  const FacetStage& facet_;
};

StreamPointer FacetStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<FacetStream>(*this, execution, std::move(input));
}

}  // namespace

void parse_facet(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  pipeline.push_back(std::make_shared<FacetStage>(stage, parsing));
}

}  // namespace sheaf::query
