#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$fill`: gives a value to fields that are null or missing.
void parse_fill(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
