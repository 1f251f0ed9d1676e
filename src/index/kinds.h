#pragma once

#include <memory>
#include <string>
#include <vector>

#include "index/index_kind.h"

namespace sheaf::index {

/// The kind that a valid key pattern selects. Throws CannotCreateIndex for any other pattern.
const IndexKind& kind_of(bson::View key);

/// Checks a user's specification, and gives it as it is stored and listed. An index that names no
/// collation inherits `collection_collator`.
bson::Document normalize_specification(bson::View specification,
                                       const bson::Collator* collection_collator);

/// `stored` is what `normalize_specification` gave. It and `arena` must outlive the index.
std::unique_ptr<const Index> make_index(bson::View stored, Arena& arena);

/// `year_1_cast_-1`: the name that drivers give an index by default.
std::string default_index_name(bson::View key);

/// Throws unless `seconds` is a valid `expireAfterSeconds`.
void check_expiry(bson::Value seconds, Code code);

/// Those that a word in a key pattern selects.
std::span<const IndexKind* const> named_kinds();

std::vector<std::string_view> index_kind_names();

}  // namespace sheaf::index
