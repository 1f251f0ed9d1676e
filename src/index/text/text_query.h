#pragma once

#include <string>
#include <vector>

#include "index/text/analyzer.h"
#include "index/text/text_spec.h"

namespace sheaf::index::text {

/// A parsed `$text`. A document matches if it has one of the words and all of the phrases, and
/// nothing that is negated. Immutable; borrows from the operand and the specification.
class TextQuery {
 public:
  TextQuery(bson::View operand, const TextSpec& spec);

  /// The stored terms of which every match has one, sorted. See also `prefix`.
  const std::vector<std::string>& index_terms() const { return index_terms_; }
  /// Stored terms that no match has.
  std::span<const std::string> excluded_terms() const;

  /// Under `$prefix`, the folded last word: a term that starts with it is as good as those above.
  const std::string& prefix() const { return folded_prefix_; }
  /// Stems that are shorter than the prefix, and may stand for a word that starts with it, as "run"
  /// does for "runni". Only `has_prefixed_word` can tell.
  std::vector<std::string> doubtful_terms() const;
  bool has_prefixed_word(bson::View document) const;

  /// Whether the stored terms alone cannot decide, so that `confirm` must.
  bool needs_confirmation() const;
  /// Whether a document that the stored terms have selected matches.
  bool confirm(bson::View document, bool may_have_changed) const;

  /// Appends explain's `parsedTextQuery`.
  void describe(bson::Builder& stage) const;

 private:
  void parse(std::string_view search);
  void add_words(std::string_view text, bool negated);
  bool any_word(bson::View document, const std::vector<std::string>& terms,
                std::string_view prefix) const;
  bool has_phrase(bson::View document, std::string_view folded_phrase) const;

  struct Phrase {
    std::string_view written;
    std::string folded;
    bool negated;
  };

  const TextSpec& spec_;
  const Language* language_;
  Sensitivity sensitivity_;
  std::vector<std::string> index_terms_;
  /// These two keep the differences that the search heeds. Sorted.
  std::vector<std::string> terms_;
  std::vector<std::string> negated_terms_;
  std::vector<Phrase> phrases_;
  /// Empty if the search ends with something negated or quoted.
  std::string_view last_word_;
  std::string prefix_;
  std::string folded_prefix_;
};

}  // namespace sheaf::index::text
