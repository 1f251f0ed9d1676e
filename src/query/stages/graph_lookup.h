#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$graphLookup`: the documents that a breadth-first search reaches from each row.
void parse_graph_lookup(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
