#pragma once

#include "query/query.h"

namespace sheaf::query {

/// Why an index on `path` would hold nothing, if that is so.
std::optional<std::string> fault_of_path(Execution& execution,
                                         const catalog::Collection& collection,
                                         std::string_view path);

/// The indexes of `collection` that cost writes and give nothing back, each with the reason.
/// Whether an index has been used is judged only if `has_been_queried`.
std::vector<UnusedIndex> review_indexes(Execution& execution, const catalog::Collection& collection,
                                        bool has_been_queried);

}  // namespace sheaf::query
