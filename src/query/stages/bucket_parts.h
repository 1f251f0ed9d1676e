#pragma once

#include "bson/options.h"
#include "query/stages/group.h"

/// The options that `$bucket` and `$bucketAuto` share.
namespace sheaf::query {

/// Throws unless `value` is a field path or an operator.
expr::ExpressionPointer parse_group_by(bson::Value value, const expr::Scope& scope);

/// The `output` option, or else a count.
bson::View bucket_output(const bson::Options& options);

}  // namespace sheaf::query
