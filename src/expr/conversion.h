#pragma once

#include "bson/view.h"

namespace sheaf::expr {

/// What `$convert` is asked for.
struct Conversion {
  bson::Type target;
  uint8_t subtype = 0;
  /// How binary data is written as text: base64, base64url, hex, utf8, uuid or auto; or empty.
  std::string_view format;
  /// Of a number in a string; 0 unless one is given.
  int base = 0;
  bool is_big_endian = false;
};

/// `value` is neither null nor missing. Throws ConversionFailure where it cannot be converted.
bson::Value convert(bson::Value value, const Conversion& conversion, Arena& arena);

}  // namespace sheaf::expr
