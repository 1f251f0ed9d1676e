#include "query/pipeline.h"

#include <algorithm>

#include "base/limits.h"
#include "base/table.h"

namespace sheaf::query {
namespace {

constexpr Code kUnknownStage{40324};
constexpr std::string_view kUnbuiltStages[] = {"$changeStream", "$geoNear", "$search",
                                               "$searchMeta", "$vectorSearch"};

bson::Field only_field(bson::Value stage) {
  if (!stage.is_document()) {
    fail(Code::kTypeMismatch, "each stage of a pipeline must be an object");
  }
  if (stage.as_view().count() != 1) {
    fail(Code{40323}, "a stage of a pipeline must have exactly one field");
  }
  return stage.as_view().front();
}

}  // namespace

Parsing Parsing::nested() const {
  if (depth >= limits::kSubpipelineDepth) {
    fail(Code{232}, "pipelines may be nested at most {} deep", limits::kSubpipelineDepth);
  }
  Parsing inner = *this;
  ++inner.depth;
  return inner;
}

void parse_pipeline(bson::View stages, const Parsing& parsing, Pipeline& pipeline) {
  size_t left = stages.count();
  if (left > limits::kPipelineStages) {
    fail(Code{7749501}, "a pipeline may have at most {} stages", limits::kPipelineStages);
  }
  for (const bson::Field item : stages) {
    const bson::Field stage = only_field(item.value);
    const StageKind* kind = find_by_name(stage_kinds(), stage.name);
    if (kind == nullptr) {
      if (std::ranges::contains(kUnbuiltStages, stage.name)) {
        fail(Code::kCommandNotSupported,
             "{} is not supported: Sheaf has no change streams, geospatial queries or Atlas Search",
             stage.name);
      }
      fail(kUnknownStage, "Unrecognized pipeline stage name: '{}'", stage.name);
    }
    if (kind->position == StageKind::Position::kFirst && !pipeline.empty()) {
      fail(Code{40602}, "{} is only valid as the first stage in a pipeline", stage.name);
    }
    --left;
    if (kind->position == StageKind::Position::kLast && (left > 0 || parsing.depth > 0)) {
      fail(Code{40601}, "{} can only be the final stage of the outermost pipeline", stage.name);
    }
    kind->parse(stage, parsing, pipeline);
  }
}

}  // namespace sheaf::query
