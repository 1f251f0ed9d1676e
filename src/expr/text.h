#pragma once

#include <algorithm>
#include <string_view>

/// Walking UTF-8 by code point. Bytes that are not valid UTF-8 never lead outside the text.
namespace sheaf::expr {

inline bool is_continuation_byte(char byte) {
  return (byte & 0xC0) == 0x80;
}

inline size_t count_code_points(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation_byte);
}

/// The byte that lies `count` code points after byte `from`, or the end of `text`.
inline size_t skip_code_points(std::string_view text, size_t from, size_t count) {
  for (; count > 0 && from < text.size(); --count) {
    do {
      ++from;
    } while (from < text.size() && is_continuation_byte(text[from]));
  }
  return from;
}

}  // namespace sheaf::expr
