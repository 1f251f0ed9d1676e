#pragma once

#include "query/pipeline.h"

namespace sheaf::query {

/// `$bucket`: a group for each range between given boundaries.
void parse_bucket(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

/// `$bucketAuto`: groups of about equal size, in the order of a value.
void parse_bucket_auto(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

/// `$sortByCount`: a group for each value, the largest first.
void parse_sort_by_count(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
