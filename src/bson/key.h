#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bson/compare.h"

namespace sheaf::bson {

enum class Direction : int8_t { kAscending = 1, kDescending = -1 };

/// Appends bytes that order as `compare` orders `value`, or the other way round if descending.
///
/// Equal values give equal bytes, whatever their number types, so a key also serves for hashing.
/// No key is a prefix of another, so keys can be joined into compound ones. No key starts with 0x00
/// or 0xFF, which leaves those bytes for bounds. `docs/file-format.md` has the layout.
void append_key(std::string& key, Value value, const Collator* collator = nullptr,
                Direction direction = Direction::kAscending);

/// The key of one value.
std::string key_of(Value value, const Collator* collator = nullptr);

/// Turns the bytes of `key` from position `from` on into those of the opposite direction.
void invert_key(std::string& key, size_t from = 0);

/// How many bytes the first value of `key` takes.
size_t key_length(std::string_view key, Direction direction);

/// What a key forgets about its value: two bits that let `decode_key` restore it.
enum class KeyHint : uint8_t { kPlain = 0, kInt64 = 1, kDouble = 2 };

/// The hint for `value`, or nothing if its key cannot give it back (a decimal, a subdocument).
/// Strings come back only from keys that were made without a collator.
std::optional<KeyHint> key_hint(Value value);

/// Restores a value for which `key_hint` gave `hint`. `key` is exactly that value's bytes.
Value decode_key(std::string_view key, KeyHint hint, Direction direction, Arena& arena);

}  // namespace sheaf::bson
