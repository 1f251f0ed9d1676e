#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$sample`: so many different rows, each as likely as any other, in random order.
void parse_sample(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
