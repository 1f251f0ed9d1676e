#pragma once

#include <span>
#include <vector>

#include "catalog/collection.h"

/// The rules for which indexes a collection may have side by side.
namespace sheaf::catalog {

/// Normalises a user's `specifications`, and gives those that `collection` does not have yet.
/// Throws IndexOptionsConflict or IndexKeySpecsConflict if one clashes with another.
std::vector<bson::Document> missing_indexes(const Collection& collection,
                                            std::span<const bson::View> specifications);

/// What makes a listed index again. A list leaves out the simple collation, but a new index without
/// one would take its collection's.
bson::Document with_stated_collation(bson::View listed);

/// The ready indexes that a name or a key pattern selects, as in `hint` and `dropIndexes`.
std::vector<const CollectionIndex*> select_indexes(const Collection& collection,
                                                   bson::Value name_or_key);

}  // namespace sheaf::catalog
