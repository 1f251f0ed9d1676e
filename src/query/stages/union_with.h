#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$unionWith`: its input, and then the results of another query.
void parse_union_with(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
