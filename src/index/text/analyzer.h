#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/text/language.h"

/// Turns text into words, and words into the terms that an index stores. All of it is thread-safe,
/// and all text must be UTF-8.
namespace sheaf::index::text {

/// The differences between letters that a search heeds. An index heeds neither.
struct Sensitivity {
  bool letter_case = false;
  bool diacritics = false;

  bool any() const { return letter_case || diacritics; }
};

/// Appends the words of `text`: what lies between MongoDB's delimiters, divided further by ICU's
/// dictionaries in scripts that are written without spaces.
void split_words(std::string_view text, const Language& language,
                 std::vector<std::string_view>& words);

/// `text` without the differences that `sensitivity` ignores.
std::string fold(std::string_view text, const Language& language, Sensitivity sensitivity = {});

/// Whether `text`, once folded, contains `folded_part`.
bool contains_folded(std::string_view text, std::string_view folded_part, const Language& language,
                     Sensitivity sensitivity);

/// The stem of `word`, folded; empty for a stop word.
std::string term_of(std::string_view word, const Language& language, Sensitivity sensitivity = {});

/// Replaces each of `words` by its term, and removes the stop words. Equal terms share their
/// address, until this thread calls `trim_term_cache`.
void replace_by_terms(std::vector<std::string_view>& words, const Language& language);

/// Bounds the memory of `replace_by_terms`. Call it between documents.
void trim_term_cache();

/// The versions of whatever terms depend on.
std::string analyzer_version();

}  // namespace sheaf::index::text
