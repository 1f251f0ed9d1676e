#include "index/text_terms.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "index/bounds_builder.h"
#include "index/regex_literals.h"

namespace sheaf::index {
namespace {

using Kind = expr::Filter::Kind;
using Terms = Requirement<std::string>;
using Visit = FunctionRef<void(std::string_view)>;

/// UTF-8 from this first byte on is U+3000 and above: kana, ideographs and hangul.
constexpr uint8_t kFirstEastAsianByte = 0xE3;

bool is_ascii(char byte) {
  return U8_IS_SINGLE(byte);
}

bool is_mark(char byte) {
  return byte == kSpaceMark || byte == kWordMark;
}

/// Sets `folded` to `text` with simple case folding, which is how PCRE ignores case.
/// Returns false if a letter from beyond ASCII has become an ASCII one, as the Kelvin sign does,
/// and so has moved the edges of words.
bool fold_case(std::string_view text, std::string& folded) {
  bool keeps_words = true;
  folded.clear();
  for (size_t position = 0; position < text.size();) {
    const char byte = text[position];
    if (is_ascii(byte) || is_mark(byte)) {
      folded.push_back(byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte | 0x20) : byte);
      ++position;
      continue;
    }
    UChar32 point = 0;
    U8_NEXT_OR_FFFD(text.data(), position, text.size(), point);
    point = u_foldCase(point, U_FOLD_CASE_DEFAULT);
    keeps_words &= point >= 0x80;
    char bytes[U8_MAX_LENGTH];
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, point);
    folded.append(bytes, size);
  }
  return keeps_words;
}

void for_each_gram(std::string_view text, Visit visit) {
  constexpr size_t kNone = std::string_view::npos;
  const auto is_east_asian = [&](size_t start) {
    return static_cast<uint8_t>(text[start]) >= kFirstEastAsianByte;
  };
  size_t first = kNone;
  size_t second = kNone;
  for (size_t third = 0, end = 0; third < text.size(); third = end) {
    for (++end; end < text.size() && U8_IS_TRAIL(text[end]);) {
      ++end;
    }
    if (first != kNone) {
      visit(text.substr(first, end - first));
    }
    if (second != kNone && (is_east_asian(second) || is_east_asian(third))) {
      visit(text.substr(second, end - second));
    }
    first = std::exchange(second, third);
  }
}

bool is_in_ascii_word(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '_';
}

bool is_in_wide_word(char byte) {
  return is_in_ascii_word(byte) || (!is_ascii(byte) && byte != kSpaceMark);
}

/// Visits the runs of bytes that `belongs` accepts. Those at the ends of a literal may go on in the
/// text around it, and so count only if `is_whole`.
template <typename Belongs, typename Visitor>
void for_each_run(std::string_view text, bool is_whole, Belongs belongs, Visitor visit) {
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    for (end = start; end < text.size() && belongs(text[end]);) {
      ++end;
    }
    if (end > start && (is_whole || (start > 0 && end < text.size()))) {
      visit(text.substr(start, end - start));
    }
  }
}

void for_each_word(std::string_view text, bool is_whole, Visit visit) {
  for_each_run(text, is_whole, is_in_ascii_word, visit);
  if (std::ranges::all_of(text, is_ascii)) {
    return;
  }
  for_each_run(text, is_whole, is_in_wide_word, [&](std::string_view word) {
    if (!std::ranges::all_of(word, is_ascii) && std::ranges::none_of(word, is_mark)) {
      visit(word);
    }
  });
}

Terms terms_of_literal(TermKind kind, std::string_view literal) {
  Terms terms;
  const auto add = [&](std::string_view term) { terms.terms.emplace_back(term); };
  std::string folded;
  const bool keeps_words = fold_case(literal, folded);
  if (kind == TermKind::kGram) {
    std::erase_if(folded, is_mark);
    for_each_gram(folded, add);
  } else if (keeps_words) {
    for_each_word(folded, false, add);
  }
  return terms;
}

Terms literals_of_value(bson::Value value, const Demand& demand) {
  if (!value.is_string() || demand.collator != nullptr) {
    return {};
  }
  return Terms::of(kSpaceMark + std::string(value.as_string()) + kSpaceMark);
}

/// `predicate` tests one path.
Terms literals_of(const expr::Filter& predicate, const Demand& demand) {
  Terms literals;
  switch (predicate.kind()) {
    case Kind::kRegex:
      return required_literals(predicate.operand().as_regex());
    case Kind::kEqual:
      return literals_of_value(predicate.operand(), demand);
    case Kind::kAnd:
      for (const expr::FilterPointer& child : predicate.children()) {
        literals.require(literals_of(*child, demand));
      }
      return literals;
    case Kind::kIn:
    case Kind::kOr:
      literals = Terms::impossible();
      for (const expr::FilterPointer& child : predicate.children()) {
        literals.allow(literals_of(*child, demand));
      }
      for (const bson::Value value : predicate.values()) {
        literals.allow(literals_of_value(value, demand));
      }
      return literals;
    default:
      return literals;
  }
}

}  // namespace

void for_each_term(TermKind kind, const KeyField& field, bson::View document, Keys& keys,
                   Visit visit) {
  for_each_combination({&field, 1}, document, keys, [&](std::span<const bson::Value> values) {
    if (values.front().rank() != bson::Rank::kString) {
      if (values.front().is(bson::Type::kRegex)) {
        visit(kOpaqueTerm);
      }
      return;
    }
    const bool keeps_words = fold_case(values.front().as_string(), keys.scratch);
    if (std::ranges::any_of(keys.scratch, is_mark) || (kind == TermKind::kWord && !keeps_words)) {
      visit(kOpaqueTerm);
    } else if (kind == TermKind::kGram) {
      for_each_gram(keys.scratch, visit);
    } else {
      for_each_word(keys.scratch, true, visit);
    }
  });
}

TermSearch required_terms(TermKind kind, const KeyField& field, const Demand& demand) {
  TermSearch search;
  const auto is_ours = [&](std::string_view path) { return path == field.path.dotted(); };
  const auto cut = [&](const std::string& literal) { return terms_of_literal(kind, literal); };
  for (const Constraint& constraint : find_constraints(demand.conjuncts, is_ours)) {
    Terms terms = literals_of(*constraint.predicate, demand).expanded(cut);
    if (constraint.forbids_arrays || terms.is_trivial()) {
      continue;
    }
    search.terms.require(std::move(terms));
    if (!std::ranges::contains(search.narrowing, constraint.conjunct)) {
      search.narrowing.push_back(constraint.conjunct);
    }
  }
  search.terms.allow(Terms::of(std::string(kOpaqueTerm)));
  return search;
}

std::string reason_without_terms(TermKind kind, const KeyField& field) {
  return fmt::format(
      "the query needs a regex or a string on '{}' that requires {}", field.path.dotted(),
      kind == TermKind::kGram ? "three characters in a row, or two of Chinese, Japanese or Korean"
                              : "a whole word, as /\\bword\\b/ does");
}

std::string term_version() {
  UVersionInfo version;
  u_getUnicodeVersion(version);
  return fmt::format("Unicode {}.{}", version[0], version[1]);
}

}  // namespace sheaf::index
