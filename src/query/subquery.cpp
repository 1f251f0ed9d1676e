#include "query/subquery.h"

#include "bson/options.h"
#include "query/rewrite/rewrites.h"
#include "query/stages/documents.h"

namespace sheaf::query {

catalog::Name named_collection(bson::Value name, const Parsing& parsing, std::string_view stage) {
  if (name.is_string()) {
    return {parsing.name.database(), name.as_string()};
  }
  if (!name.is_document()) {
    fail(Code::kFailedToParse, "{} needs the name of a collection, or {{db, coll}}", stage);
  }
  const bson::Options options(name.as_view(), stage);
  options.allow({"db", "coll"});
  return {options.string("db").value_or(parsing.name.database()), options.required_string("coll")};
}

catalog::Name source_collection(bson::Value name, bson::View pipeline, const Parsing& parsing,
                                std::string_view stage) {
  const bson::Value first = pipeline.front().value;
  if (first.is_document() && first.as_view().contains("$documents")) {
    return {parsing.name.database(), kNoCollection};
  }
  return named_collection(name, parsing, stage);
}

Plan plan_over_input(Pipeline stages, const Execution& execution) {
  if (!stages.empty() && stages.front()->flow() == Stage::Flow::kSource) {
    fail(Code{40600}, "{} cannot follow other documents", stages.front()->name());
  }
  if (execution.tuning.rewrites) {
    rewrite_before_planning(stages);
    rewrite_after_planning(stages);
  }
  Plan plan;
  for (StagePointer& stage : stages) {
    plan.push_back({std::move(stage)});
  }
  return plan;
}

}  // namespace sheaf::query
