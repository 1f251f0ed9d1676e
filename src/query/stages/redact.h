#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$redact`: keeps or drops each document and subdocument as an expression says.
void parse_redact(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
