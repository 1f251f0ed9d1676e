#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$setWindowFields`: fields that are computed from the neighbours of each row in its partition.
void parse_set_window_fields(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
