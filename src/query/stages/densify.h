#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$densify`: adds a document for each step that a series of numbers or dates leaves out.
void parse_densify(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
