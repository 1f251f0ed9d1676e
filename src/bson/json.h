#pragma once

#include <string>
#include <string_view>

#include "bson/view.h"

namespace sheaf::bson {

/// The two forms of Extended JSON. Canonical keeps every type; relaxed is easier to read.
enum class JsonStyle { kRelaxed, kCanonical };

/// Appends `value` as Extended JSON on one line, without spaces.
void append_json(std::string& text, Value value, JsonStyle style = JsonStyle::kRelaxed);
std::string to_json(Value value, JsonStyle style = JsonStyle::kRelaxed);

/// Parses one Extended JSON object of either form. Throws FailedToParse with the cause.
/// `{"$regex": ...}` and `{"$type": ...}` stay documents, as they are query operators.
Document from_json(std::string_view text);

/// `value` as MongoDB writes it in messages and index bounds: `{ _id: ObjectId('…'), n: 1.0 }`.
/// Long values are cut short.
std::string to_display(Value value);

}  // namespace sheaf::bson
