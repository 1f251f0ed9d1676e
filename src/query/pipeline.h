#pragma once

#include <string_view>
#include <vector>

#include "catalog/name.h"
#include "expr/scope.h"
#include "query/stage.h"

namespace sheaf::query {

/// What parsing a stage needs besides its text. Stages borrow from that text and from the scope.
struct Parsing {
  Execution* execution;
  /// The collection or view that the pipeline reads.
  catalog::Name name;
  expr::Scope scope;
  /// How many pipelines enclose this one.
  int depth = 0;

  /// For a pipeline inside a stage. Throws past `limits::kSubpipelineDepth`.
  Parsing nested() const;
};

/// A stage that users can name. A new one is a file in `stages/` and a row in `stage_kinds.cpp`.
struct StageKind {
  enum class Position { kAnywhere, kFirst, kLast };

  std::string_view name;
  /// Appends the stage, or the simpler ones that it stands for.
  void (*parse)(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);
  Position position = Position::kAnywhere;
};

std::span<const StageKind> stage_kinds();

/// Parses an array of stages onto the end of `pipeline`.
void parse_pipeline(bson::View stages, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
