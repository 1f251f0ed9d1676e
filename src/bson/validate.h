#pragma once

#include <string_view>

#include "base/limits.h"
#include "bson/view.h"

namespace sheaf::bson {

/// Checks that untrusted `bytes` are exactly one document, and views it. Throws InvalidBSON, or
/// Overflow if it has more than `max_depth` levels, counting itself.
View validate(std::string_view bytes, int max_depth = limits::kCommandDepth);

/// Whether `validate` accepts `bytes`.
bool is_valid(std::string_view bytes, int max_depth);

bool is_valid_utf8(std::string_view text);

/// Whether a valid document has more than `levels` levels, counting itself.
bool is_deeper_than(View document, int levels);

}  // namespace sheaf::bson
