#pragma once

#include <optional>

#include "catalog/collection.h"

namespace sheaf::catalog {

/// A filter document that matches the documents whose time was up at `now`, or nothing if there are
/// none. It costs one seek for each TTL index, so while nothing has expired, reads pay no more.
std::optional<bson::Document> find_expired(const storage::Transaction& transaction,
                                           const Collection& collection, int64_t now);

/// The filter that keeps what has not expired, or null if all is alive. It borrows from `arena`.
expr::FilterPointer unexpired_filter(const storage::Transaction& transaction,
                                     const Collection& collection, int64_t now, Arena& arena);

}  // namespace sheaf::catalog
