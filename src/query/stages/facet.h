#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$facet`: one document with the results of several pipelines over the same input.
void parse_facet(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
