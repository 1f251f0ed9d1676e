#pragma once

#include "query/query.h"

namespace sheaf::query {

/// The indexes of `collection` that cost writes and give nothing back, each with the reason.
/// Whether an index has been used is judged only if `has_been_queried`.
std::vector<UnusedIndex> review_indexes(Execution& execution, const catalog::Collection& collection,
                                        bool has_been_queried);

}  // namespace sheaf::query
