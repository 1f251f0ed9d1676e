#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$merge`: inserts its input into a collection or updates it there, all or nothing.
void parse_merge(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
