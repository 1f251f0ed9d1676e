#pragma once

#include "bson/builder.h"
#include "commands/connection.h"

namespace sheaf::commands {

/// The document that says which documents a query command selects: the command itself, or the first
/// statement of an `update` or a `delete`.
bson::View selecting_part(const Request& request);

/// Appends what queries of one shape have in common: the namespace, the command, and its filter,
/// sort, projection or pipeline with each literal replaced by its type, as in `{year: "?number"}`.
void append_shape(const Request& request, bson::Builder& shape);

}  // namespace sheaf::commands
