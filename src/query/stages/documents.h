#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$documents`: a source of the documents that an expression gives.
void parse_documents(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

/// Stands for the collection of a pipeline that reads none, as in `{aggregate: 1}`.
inline constexpr std::string_view kNoCollection = "$cmd.aggregate";

}  // namespace sheaf::query
