#pragma once

#include "query/planner/candidate.h"

namespace sheaf::query {

/// The key patterns of indexes that help only together: one, or one for each branch of an `$or`.
using Proposal = std::vector<bson::Document>;

/// What is worth costing for `request`, the likeliest first: ordered keys by equality, sort and
/// range; the same without the sort; other kinds where keys cannot narrow; and sets for an `$or`.
std::vector<Proposal> propose_indexes(const Request& request);

/// The key patterns of the block-skipping kinds that could narrow `request` by `path`.
std::vector<bson::Document> propose_block_indexes(const Request& request, std::string_view path);

}  // namespace sheaf::query
