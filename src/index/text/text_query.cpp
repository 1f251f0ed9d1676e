#include "index/text/text_query.h"

#include <algorithm>

#include "bson/options.h"

namespace sheaf::index::text {
namespace {

constexpr std::string_view kSpaces = " \t\n\v\f\r";
/// The most that a stemmer takes off a word, and what it may put in that place.
constexpr size_t kLongestEnding = 12;
constexpr std::string_view kRewrittenEndings[] = {"", "e", "i", "ie", "le"};

void sort_terms(std::vector<std::string>& terms) {
  std::erase(terms, "");
  std::ranges::sort(terms);
  terms.erase(std::ranges::unique(terms).begin(), terms.end());
}

}  // namespace

TextQuery::TextQuery(bson::View operand, const TextSpec& spec)
    : spec_(spec), language_(spec.default_language) {
  const bson::Options options(operand, "$text");
  if (const std::optional<std::string_view> name = options.string("$language")) {
    language_ = find_language(*name);
    if (language_ == nullptr) {
      fail(Code::kBadValue, "$text does not support the language '{}'", *name);
    }
  }
  sensitivity_ = {options.flag("$caseSensitive"), options.flag("$diacriticSensitive")};
  parse(options.required_string("$search"));
  for (std::vector<std::string>* terms : {&index_terms_, &terms_, &negated_terms_}) {
    sort_terms(*terms);
  }
  if (options.flag("$prefix")) {
    prefix_ = fold(last_word_, *language_, sensitivity_);
    folded_prefix_ = fold(last_word_, *language_);
  }
}

/// A hyphen after a space negates everything up to the next space, or the phrase that begins first.
void TextQuery::parse(std::string_view search) {
  bool after_space = true;
  bool negated = false;
  while (!search.empty()) {
    size_t length = 1;
    const bool is_space = kSpaces.contains(search.front());
    if (is_space) {
      negated = false;
    } else if (search.front() != '"') {
      negated |= after_space && search.front() == '-';
      length = std::min(search.find_first_of(" \t\n\v\f\r\""), search.size());
      add_words(search.substr(0, length), negated);
    } else {
      const size_t closing = search.find('"', 1);
      const std::string_view phrase = search.substr(1, closing - 1);
      add_words(negated ? "" : phrase, false);
      if (closing == std::string_view::npos) {
        return;
      }
      phrases_.push_back({phrase, fold(phrase, *language_, sensitivity_), negated});
      last_word_ = {};
      negated = false;
      length = closing + 1;
    }
    after_space = is_space;
    search.remove_prefix(length);
  }
}

void TextQuery::add_words(std::string_view text, bool negated) {
  std::vector<std::string_view> words;
  split_words(text, *language_, words);
  for (const std::string_view word : words) {
    (negated ? negated_terms_ : terms_).push_back(term_of(word, *language_, sensitivity_));
    if (!negated) {
      index_terms_.push_back(term_of(word, *language_));
    }
    last_word_ = negated ? "" : word;
  }
}

std::span<const std::string> TextQuery::excluded_terms() const {
  return sensitivity_.any() ? std::span<const std::string>() : negated_terms_;
}

std::vector<std::string> TextQuery::doubtful_terms() const {
  std::vector<std::string> terms;
  const size_t size = folded_prefix_.size();
  for (size_t kept = size - std::min(size, kLongestEnding); kept < size; ++kept) {
    for (const std::string_view ending : kRewrittenEndings) {
      std::string term = folded_prefix_.substr(0, kept).append(ending);
      if (kept > 0 && !term.starts_with(folded_prefix_) &&
          !std::ranges::binary_search(index_terms_, term)) {
        terms.push_back(std::move(term));
      }
    }
  }
  sort_terms(terms);
  return terms;
}

bool TextQuery::any_word(bson::View document, const std::vector<std::string>& terms,
                         std::string_view prefix) const {
  bool found = false;
  std::vector<std::string_view> words;
  spec_.for_each_passage(document, [&](const Passage& passage) {
    words.clear();
    split_words(found ? "" : passage.text, passage.language, words);
    found = found || std::ranges::any_of(words, [&](std::string_view word) {
              const std::string term = term_of(word, passage.language, sensitivity_);
              return std::ranges::binary_search(terms, term) ||
                     (!prefix.empty() && !term.empty() &&
                      (term.starts_with(prefix) ||
                       fold(word, passage.language, sensitivity_).starts_with(prefix)));
            });
  });
  return found;
}

bool TextQuery::has_prefixed_word(bson::View document) const {
  return has_phrase(document, prefix_) && any_word(document, {}, prefix_);
}

bool TextQuery::has_phrase(bson::View document, std::string_view folded_phrase) const {
  bool found = false;
  spec_.for_each_passage(document, [&](const Passage& passage) {
    found = found || contains_folded(passage.text, folded_phrase, passage.language, sensitivity_);
  });
  return found;
}

bool TextQuery::needs_confirmation() const {
  return sensitivity_.any() || !phrases_.empty();
}

bool TextQuery::confirm(bson::View document, bool may_have_changed) const {
  if ((sensitivity_.any() || may_have_changed) &&
      (!any_word(document, terms_, prefix_) ||
       (!negated_terms_.empty() && any_word(document, negated_terms_, "")))) {
    return false;
  }
  return std::ranges::all_of(phrases_, [&](const Phrase& phrase) {
    return has_phrase(document, phrase.folded) != phrase.negated;
  });
}

void TextQuery::describe(bson::Builder& stage) const {
  Arena arena;
  stage.open_document("parsedTextQuery")
      .append("terms", bson::array_of(terms_, arena))
      .append("negatedTerms", bson::array_of(negated_terms_, arena));
  for (const bool negated : {false, true}) {
    stage.open_array(negated ? "negatedPhrases" : "phrases");
    for (const Phrase& phrase : phrases_) {
      if (phrase.negated == negated) {
        stage.push(phrase.written);
      }
    }
    stage.close();
  }
  stage.append("prefix", prefix_.empty() ? bson::Value() : prefix_).close();
}

}  // namespace sheaf::index::text
