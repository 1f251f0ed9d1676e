#pragma once

#include <vector>

#include "base/function_ref.h"
#include "index/key_pattern.h"
#include "index/text/language.h"

namespace sheaf::index::text {

/// One string that a text index covers.
struct Passage {
  std::string_view text;
  const Language& language;
  /// Its place in `TextSpec::fields`.
  uint32_t field;
};

/// What a text index covers, read from its stored specification, from which it borrows.
struct TextSpec {
  struct Field {
    std::string_view path;
    double weight;
  };

  explicit TextSpec(bson::View stored);

  /// Visits the strings in `document`. Throws if it names a language that there is none of.
  void for_each_passage(bson::View document, FunctionRef<void(const Passage&)> visit) const;

  /// Sorted by path. In a wildcard index one of them, `$**`, stands for all that are not listed.
  std::vector<Field> fields;
  std::optional<uint32_t> wildcard;
  const Language* default_language;
  std::string_view language_override;
  /// The ordinary fields of a compound index, before and after the text.
  std::vector<KeyField> leading;
  std::vector<KeyField> trailing;
};

/// As `IndexKind::normalize`.
void normalize_text_specification(bson::View specification, bson::Builder& stored);

}  // namespace sheaf::index::text
