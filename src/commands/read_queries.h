#pragma once

#include "commands/operation.h"

/// Each makes the query that a read command stands for. It borrows from the statement alone.
namespace sheaf::commands {

using QueryParser = query::Query (*)(const Operation& operation, Statement& statement);

query::Query parse_find(const Operation& operation, Statement& statement);
query::Query parse_aggregate(const Operation& operation, Statement& statement);
/// Its one result, if any, is `{n}`.
query::Query parse_count(const Operation& operation, Statement& statement);
/// Its one result is `{values}`.
query::Query parse_distinct(const Operation& operation, Statement& statement);

/// The parser for the command called `name`, or null if that is no read.
QueryParser find_query_parser(std::string_view name);

/// What `aggregate` reads: a collection, or `$cmd.aggregate` for `{aggregate: 1}`.
catalog::Name aggregate_target(const Operation& operation);

}  // namespace sheaf::commands
