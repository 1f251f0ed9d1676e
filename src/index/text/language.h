#pragma once

#include <span>
#include <string_view>

namespace sheaf::index::text {

struct Language {
  /// Also the name of its Snowball stemmer, except for "none".
  std::string_view name;
  /// ISO 639-1.
  std::string_view code;
  /// In lower case, separated by spaces.
  std::string_view stop_words;
};

std::span<const Language> languages();

/// The language with this name or code, in any letter case; or null.
const Language* find_language(std::string_view name);

}  // namespace sheaf::index::text
