#pragma once

#include <span>
#include <string>
#include <vector>

#include "bson/key.h"
#include "expr/path.h"
#include "index/keys.h"

namespace sheaf::index {

/// One field of a key pattern.
struct KeyField {
  expr::Path path;
  bson::Direction direction = bson::Direction::kAscending;
  /// The word that stands in place of a direction, such as "hashed"; else empty.
  std::string_view word;
};

std::vector<KeyField> parse_key_pattern(bson::View key);

/// `IndexKind::normalize` for a kind that has one field and cannot be sparse.
void normalize_single_field(bson::View specification, bson::Builder& stored);

/// `{year, cast}`, for sentences.
std::string field_list(std::span<const KeyField> fields);

/// Visits each combination of values that `document` has for `fields`, and notes its arrays.
///
/// An array gives one combination for each item, and fields that pass through the same array take
/// their values from the same item. An empty array gives undefined, and an absent field missing.
/// Throws CannotIndexParallelArrays if fields pass through different arrays.
void for_each_combination(std::span<const KeyField> fields, bson::View document, Keys& keys,
                          FunctionRef<void(std::span<const bson::Value>)> visit);

/// An entry's tag holds two bits for each of the first eight fields: a `bson::KeyHint`, or this.
inline constexpr uint16_t kAbsentHint = 3;
inline constexpr size_t kHintedFields = 8;

}  // namespace sheaf::index
