#include "index/text/postings.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <bit>

#include "index/text/analyzer.h"

namespace sheaf::index::text {
namespace {

/// The terms of one document. Each thread keeps one, for its memory.
class DocumentTerms {
 public:
  void analyze(const TextSpec& spec, bson::View document) {
    trim_term_cache();
    tokens_.clear();
    strings_.clear();
    spec.for_each_passage(document, [&](const Passage& passage) { add(passage); });
    std::ranges::sort(tokens_);
  }

  /// Visits each distinct term with its occurrences, in the order of the document's strings.
  void for_each_term(FunctionRef<void(std::string_view, std::span<const Occurrence>)> visit) {
    for (auto token = tokens_.begin(); token != tokens_.end();) {
      const Token first = *token;
      occurrences_.clear();
      for (; token != tokens_.end() && token->term == first.term; ++token) {
        if (occurrences_.empty() || token->string != token[-1].string) {
          occurrences_.push_back(strings_[token->string]);
        }
        ++occurrences_.back().count;
      }
      visit({first.term, first.term_length}, occurrences_);
    }
  }

  /// Leaves the strings in another order, so it comes last.
  void for_each_field(FunctionRef<void(FieldLength)> visit) {
    std::ranges::sort(strings_, {}, &Occurrence::field);
    for (auto string = strings_.begin(); string != strings_.end();) {
      FieldLength length{.field = string->field, .documents = string == strings_.begin() ? 1U : 0U};
      for (; string != strings_.end() && string->field == length.field; ++string) {
        ++length.strings;
        length.terms += std::max(string->length, 1U);
      }
      visit(length);
    }
  }

 private:
  struct Token {
    /// Equal terms have one address, which is quicker to sort by than their text.
    const char* term;
    uint32_t string;
    uint32_t term_length;

    std::strong_ordering operator<=>(const Token& other) const {
      return term != other.term ? std::compare_three_way()(term, other.term)
                                : string <=> other.string;
    }
    bool operator==(const Token&) const = default;
  };

  void add(const Passage& passage) {
    terms_.clear();
    split_words(passage.text, passage.language, terms_);
    replace_by_terms(terms_, passage.language);
    if (terms_.empty()) {
      return;
    }
    for (const std::string_view term : terms_) {
      tokens_.push_back({term.data(), static_cast<uint32_t>(strings_.size()),
                         static_cast<uint32_t>(term.size())});
    }
    const bool is_one_term =
        terms_.size() == 1 && absl::EqualsIgnoreCase({passage.text.data(), passage.text.size()},
                                                     {terms_[0].data(), terms_[0].size()});
    strings_.push_back({passage.field, 0, is_one_term ? 0 : static_cast<uint32_t>(terms_.size())});
  }

  std::vector<std::string_view> terms_;
  std::vector<Token> tokens_;
  /// For each string, an Occurrence whose count is 0.
  std::vector<Occurrence> strings_;
  std::vector<Occurrence> occurrences_;
};

void append_ordinary_keys(std::string& key, std::span<const KeyField> fields, bson::View document) {
  for (const KeyField& field : fields) {
    bson::Value value = document;
    for (const expr::Path::Step& step : field.path.steps()) {
      value = value.is_document() ? value.as_view()[step.name] : bson::Value();
      if (value.is_array()) {
        fail(Code::kCannotBuildIndexKeys,
             "'{}' meets an array, which only the text fields of a text index may",
             field.path.dotted());
      }
    }
    bson::append_key(key, value.is_missing() ? bson::Value::null() : value);
  }
}

}  // namespace

OccurrenceTags::OccurrenceTags(const TextSpec& spec)
    : field_bits_(static_cast<int>(std::bit_width(spec.fields.size() - 1))) {}

void emit_postings(const TextSpec& spec, bson::View document, Keys& keys) {
  std::string& key = keys.scratch;
  key.clear();
  append_ordinary_keys(key, spec.leading, document);
  const size_t leading_length = key.size();
  std::string after_term(1, '\0');
  append_ordinary_keys(after_term, spec.trailing, document);

  thread_local DocumentTerms terms;
  terms.analyze(spec, document);
  const OccurrenceTags tags(spec);
  terms.for_each_term([&](std::string_view term, std::span<const Occurrence> occurrences) {
    key.resize(leading_length);
    key.append(term).append(after_term);
    const auto tag = occurrences.size() == 1 ? tags.pack(occurrences.front()) : std::nullopt;
    if (!tag) {
      key.append(reinterpret_cast<const char*>(occurrences.data()), occurrences.size_bytes());
    }
    keys.add(key, tag.value_or(Keys::kFetchTag));
  });
  terms.for_each_field([&](FieldLength length) {
    key.resize(leading_length);
    key.push_back('\0');
    append_little_endian(key, length);
    keys.add(key, 0);
  });
}

}  // namespace sheaf::index::text
