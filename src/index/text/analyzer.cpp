#include "index/text/analyzer.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <libstemmer.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/arena.h"
#include "base/bytes.h"
#include "base/error.h"

namespace sheaf::index::text {
namespace {

/// Raise it whenever the same text would give other terms.
constexpr int kAnalyzerVersion = 1;
constexpr size_t kCachedWords = 200'000;
constexpr size_t kCachedBytes = 8 << 20;

void check_icu(UErrorCode status) {
  if (U_FAILURE(status)) {
    fail(Code::kInternalError, "ICU cannot analyse text: {}", u_errorName(status));
  }
}

constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
constexpr uint64_t kHighBits = 0x80 * kEachByte;

size_t ascii_length(std::string_view text) {
  size_t length = 0;
  while (length + 8 <= text.size() && (load<uint64_t>(text.data() + length) & kHighBits) == 0) {
    length += 8;
  }
  return std::find_if_not(text.begin() + length, text.end(), absl::ascii_isascii) - text.begin();
}

/// Eight bytes at a time: adding to a byte's low seven bits carries into its top one from a chosen
/// value on.
void lower_ascii(std::string& text) {
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) {
    const auto word = load<uint64_t>(&text[at]);
    const uint64_t from_a = (word & ~kHighBits) + (0x80 - 'A') * kEachByte;
    const uint64_t past_z = (word & ~kHighBits) + (0x7F - 'Z') * kEachByte;
    store(&text[at], word | (from_a & ~past_z & ~word & kHighBits) >> 2);
  }
  for (; at < text.size(); ++at) {
    text[at] = absl::ascii_tolower(text[at]);
  }
}

bool is_delimiter(UChar32 character) {
  static constexpr UProperty kProperties[] = {
      UCHAR_WHITE_SPACE,    UCHAR_PATTERN_SYNTAX, UCHAR_TERMINAL_PUNCTUATION,
      UCHAR_QUOTATION_MARK, UCHAR_DASH,           UCHAR_HYPHEN,
  };
  return std::ranges::any_of(
      kProperties, [&](UProperty property) { return u_hasBinaryProperty(character, property); });
}

enum class ByteClass : uint8_t { kInWord, kDelimiter, kNotAscii };

const std::array<ByteClass, 256>& byte_classes(const Language& language) {
  static const auto classes = [] {
    std::array<std::array<ByteClass, 256>, 2> tables{};
    for (int byte = 0; byte < 256; ++byte) {
      tables[0][byte] = byte >= 0x80         ? ByteClass::kNotAscii
                        : is_delimiter(byte) ? ByteClass::kDelimiter
                                             : ByteClass::kInWord;
    }
    // Index keys end a term with a null byte.
    tables[0][0] = ByteClass::kDelimiter;
    tables[1] = tables[0];
    tables[1]['\''] = ByteClass::kInWord;
    return tables;
  }();
  // The English stemmer and stop words understand "dog's" and "don't".
  return classes[language.code == "en" ? 1 : 0];
}

bool is_written_without_spaces(UChar32 character) {
  const int breaking = u_getIntPropertyValue(character, UCHAR_LINE_BREAK);
  return breaking == U_LB_IDEOGRAPHIC || breaking == U_LB_COMPLEX_CONTEXT;
}

void split_by_dictionary(std::string_view run, std::vector<std::string_view>& words) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  const icu::LocalUTextPointer source(
      utext_openUTF8(nullptr, run.data(), static_cast<int64_t>(run.size()), &status));
  check_icu(status);
  breaks->setText(source.getAlias(), status);
  check_icu(status);
  int32_t begin = breaks->first();
  for (int32_t end = breaks->next(); end != icu::BreakIterator::DONE; end = breaks->next()) {
    words.push_back(run.substr(begin, end - begin));
    begin = end;
  }
}

icu::UnicodeString without_diacritics(const icu::UnicodeString& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* decomposer = icu::Normalizer2::getNFDInstance(status);
  const icu::Normalizer2* composer = icu::Normalizer2::getNFCInstance(status);
  check_icu(status);
  const icu::UnicodeString decomposed = decomposer->normalize(text, status);
  icu::UnicodeString bare;
  for (int32_t at = 0; at < decomposed.length(); at = decomposed.moveIndex32(at, 1)) {
    const UChar32 character = decomposed.char32At(at);
    if (character < 0x80 || !u_hasBinaryProperty(character, UCHAR_DIACRITIC)) {
      bare.append(character);
    }
  }
  bare = composer->normalize(bare, status);
  check_icu(status);
  return bare;
}

/// Letter by letter, so that "ß" stays one letter, as it does in the stemmers.
icu::UnicodeString case_folded(const icu::UnicodeString& text, bool turkish) {
  icu::UnicodeString folded;
  for (int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    const UChar32 letter = text.char32At(at);
    folded.append(turkish ? u_foldCase(letter, U_FOLD_CASE_EXCLUDE_SPECIAL_I)
                          : u_foldCase(u_tolower(letter), U_FOLD_CASE_DEFAULT));
  }
  return folded;
}

void append_folded(std::string& folded, std::string_view text, Sensitivity sensitivity,
                   bool turkish) {
  auto wide = icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())});
  if (!sensitivity.letter_case) {
    wide = case_folded(wide, turkish);
  }
  if (!sensitivity.diacritics) {
    wide = without_diacritics(wide);
  }
  wide.toUTF8String(folded);
}

struct WordHash {
  size_t operator()(std::string_view word) const { return XXH3_64bits(word.data(), word.size()); }
};
using WordSet = absl::flat_hash_set<std::string_view, WordHash, std::equal_to<>>;

/// One thread's tools for one language.
struct Lexicon {
  explicit Lexicon(const Language& language)
      : stemmer(sb_stemmer_new(std::string(language.name).c_str(), "UTF_8"), sb_stemmer_delete) {
    invariant(stemmer != nullptr || language.name == "none", "libstemmer knows the language");
    const absl::string_view list(language.stop_words.data(), language.stop_words.size());
    for (const absl::string_view word : absl::StrSplit(list, ' ')) {
      stop_words.emplace(word.data(), word.size());
    }
  }

  /// Valid until the next call.
  std::string_view stem(std::string_view word) const {
    if (stemmer == nullptr) {
      return word;
    }
    const sb_symbol* stem =
        sb_stemmer_stem(stemmer.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                        static_cast<int>(word.size()));
    if (stem == nullptr) {
      throw std::bad_alloc();
    }
    return {reinterpret_cast<const char*>(stem),
            static_cast<size_t>(sb_stemmer_length(stemmer.get()))};
  }

  std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> stemmer;
  WordSet stop_words;
  /// The term of each word as it was written. Stemming takes twenty times as long as this look-up.
  absl::flat_hash_map<std::string_view, std::string_view, WordHash, std::equal_to<>> known_words;
};

struct ThreadLexicons {
  Lexicon& of(const Language& language) {
    std::unique_ptr<Lexicon>& lexicon = by_language[&language - languages().data()];
    if (lexicon == nullptr) {
      lexicon = std::make_unique<Lexicon>(language);
    }
    return *lexicon;
  }

  std::string_view intern(std::string_view term) {
    const auto found = terms.find(term);
    return found != terms.end() ? *found : *terms.insert(bytes.copy(term)).first;
  }

  std::vector<std::unique_ptr<Lexicon>> by_language{languages().size()};
  WordSet terms;
  Arena bytes;
  size_t word_count = 0;
};

ThreadLexicons& thread_lexicons() {
  thread_local ThreadLexicons lexicons;
  return lexicons;
}

}  // namespace

void split_words(std::string_view text, const Language& language,
                 std::vector<std::string_view>& words) {
  const std::array<ByteClass, 256>& classes = byte_classes(language);
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t begin = 0;
  bool needs_dictionary = false;
  const auto end_word = [&](size_t end) {
    if (needs_dictionary) [[unlikely]] {
      split_by_dictionary(text.substr(begin, end - begin), words);
      needs_dictionary = false;
    } else if (end > begin) {
      words.emplace_back(text.data() + begin, end - begin);
    }
  };
  for (size_t next = 0; next < text.size();) {
    const size_t at = next;
    bool delimits = classes[bytes[at]] == ByteClass::kDelimiter;
    if (classes[bytes[at]] == ByteClass::kNotAscii) [[unlikely]] {
      UChar32 character = 0;
      U8_NEXT_OR_FFFD(bytes, next, text.size(), character);
      delimits = is_delimiter(character);
      needs_dictionary |= !delimits && is_written_without_spaces(character);
    } else {
      ++next;
    }
    if (delimits) {
      end_word(at);
      begin = next;
    }
  }
  end_word(text.size());
}

std::string fold(std::string_view text, const Language& language, Sensitivity sensitivity) {
  std::string folded;
  if (language.code == "tr") {
    append_folded(folded, text, sensitivity, true);
    return folded;
  }
  // ICU is slow, so it sees only the runs beyond ASCII, each with the letter before it, to which an
  // accent may belong. Normalisation never joins an ASCII character to what precedes it.
  folded.reserve(text.size());
  while (!text.empty()) {
    const size_t ascii = ascii_length(text);
    const size_t plain = ascii == text.size() || ascii == 0 ? ascii : ascii - 1;
    const size_t end =
        std::find_if(text.begin() + ascii, text.end(), absl::ascii_isascii) - text.begin();
    folded.append(text.substr(0, plain));
    if (end > plain) {
      append_folded(folded, text.substr(plain, end - plain), sensitivity, false);
    }
    text.remove_prefix(end);
  }
  if (!sensitivity.letter_case) {
    lower_ascii(folded);
  }
  return folded;
}

bool contains_folded(std::string_view text, std::string_view folded_part, const Language& language,
                     Sensitivity sensitivity) {
  const std::string folded = fold(text, language, sensitivity);
  // Unlike `find`, `memmem` takes linear time whatever the two texts are.
  return memmem(folded.data(), folded.size(), folded_part.data(), folded_part.size()) != nullptr;
}

std::string term_of(std::string_view word, const Language& language, Sensitivity sensitivity) {
  const Lexicon& lexicon = thread_lexicons().of(language);
  const std::string lower = fold(word, language, {.diacritics = true});
  if (lexicon.stop_words.contains(std::string_view(lower))) {
    return {};
  }
  // The stemmers need the accents, so those go last.
  return fold(lexicon.stem(sensitivity.letter_case ? word : lower), language,
              {.letter_case = true, .diacritics = sensitivity.diacritics});
}

void replace_by_terms(std::vector<std::string_view>& words, const Language& language) {
  ThreadLexicons& lexicons = thread_lexicons();
  auto& known_words = lexicons.of(language).known_words;
  size_t kept = 0;
  for (const std::string_view word : words) {
    auto known = known_words.find(word);
    if (known == known_words.end()) [[unlikely]] {
      known =
          known_words.emplace(lexicons.bytes.copy(word), lexicons.intern(term_of(word, language)))
              .first;
      ++lexicons.word_count;
    }
    words[kept] = known->second;
    kept += known->second.empty() ? 0 : 1;
  }
  words.resize(kept);
}

void trim_term_cache() {
  ThreadLexicons& lexicons = thread_lexicons();
  if (lexicons.word_count > kCachedWords || lexicons.bytes.size() > kCachedBytes) {
    lexicons = {};
  }
}

std::string analyzer_version() {
  // libstemmer has no version number, but its releases differ in how many stemmers they have.
  size_t stemmers = 0;
  while (sb_stemmer_list()[stemmers] != nullptr) {
    ++stemmers;
  }
  UVersionInfo icu;
  u_getVersion(icu);
  return fmt::format("analyzer {}, ICU {}, {} stemmers", kAnalyzerVersion, icu[0], stemmers);
}

}  // namespace sheaf::index::text
