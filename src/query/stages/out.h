#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$out`: replaces the documents of a collection with its input, all or nothing.
void parse_out(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
