#include "transfer/json_format.h"

#include <bit>
#include <nlohmann/json.hpp>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/error.h"
#include "bson/json.h"
#include "bson/validate.h"
#include "transfer/legacy_json.h"

namespace sheaf::transfer {
namespace {

constexpr size_t kBlockBytes = 64;
static_assert(kBlockBytes <= bson::JsonReader::kPadding);
constexpr std::string_view kJsonSpaces = " \t\r\n";

/// Bit N says whether byte N of the block is `wanted`.
uint64_t positions_of(const char* block, char wanted) {
  uint64_t positions = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (size_t offset = 0; offset < kBlockBytes; offset += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + offset));
    const auto found =
        static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted))));
    positions |= found << offset;
  }
#else
  for (size_t offset = 0; offset < kBlockBytes; ++offset) {
    positions |= uint64_t{block[offset] == wanted} << offset;
  }
#endif
  return positions;
}

/// Tells, block after block, which bytes lie inside strings.
class StringTracker {
 public:
  uint64_t inside_strings(const char* block) {
    uint64_t escaped = std::exchange(escapes_next_, 0);
    for (uint64_t slashes = positions_of(block, '\\') & ~escaped; slashes != 0;) {
      const uint64_t slash = slashes & -slashes;
      escaped |= slash << 1;
      escapes_next_ = slash >> 63;
      slashes &= ~(slash | slash << 1);
    }
    uint64_t inside = positions_of(block, '"') & ~escaped;
#pragma GCC unroll 6
    for (size_t shift = 1; shift < kBlockBytes; shift *= 2) {
      inside ^= inside << shift;
    }
    inside ^= starts_inside_;
    starts_inside_ = -(inside >> 63);
    return inside;
  }

 private:
  uint64_t escapes_next_ = 0;
  uint64_t starts_inside_ = 0;
};

/// Whether the brace at `at` starts a line where no value can stand, and so another document.
bool starts_stray_line(std::string_view text, size_t at) {
  return at > 0 && text[at - 1] == '\n' &&
         !std::string_view(":,[").contains(text[text.find_last_not_of(kJsonSpaces, at - 1)]);
}

/// Finds the brace that closes the one with which `text` starts, and checks little else.
ObjectEnd find_object_end(std::string_view text) {
  StringTracker strings;
  size_t depth = 0;
  for (size_t start = 0; start < text.size(); start += kBlockBytes) {
    const char* block = text.data() + start;
    const uint64_t inside = strings.inside_strings(block);
    uint64_t marks = ((positions_of(block, '{') | positions_of(block, '}')) & ~inside) |
                     (positions_of(block, '\n') & inside);
    for (; marks != 0 && start + std::countr_zero(marks) < text.size(); marks &= marks - 1) {
      const size_t at = start + std::countr_zero(marks);
      if (text[at] == '}') {
        if (--depth == 0) {
          return {.length = at + 1};
        }
      } else if (text[at] == '\n' || starts_stray_line(text, at)) {
        return {.is_broken = true};
      } else {
        ++depth;
      }
    }
  }
  return {};
}

/// simdjson does not say where a document is wrong, so a slower parser reads it again.
class FaultFinder : public nlohmann::detail::json_sax_acceptor<nlohmann::json> {
 public:
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the parser is a template.
  bool parse_error(size_t bytes_read, const std::string& token,
                   const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    const size_t start = message.find(" - ");
    cause = message.substr(start != std::string_view::npos ? start + 3 : message.find("] ") + 2);
    if (const size_t quotation = cause.find("; last read: '"); quotation != std::string::npos) {
      cause.erase(quotation, std::string_view("; last read: ''").size() + token.size());
    }
    offset = bytes_read - 1;
    return false;
  }

  size_t offset = 0;
  std::string cause;
};

std::optional<Fault> find_syntax_fault(std::string_view text) {
  FaultFinder finder;
  if (nlohmann::json::sax_parse(text, &finder)) {
    return std::nullopt;
  }
  const size_t offset = std::min(finder.offset, text.find_last_not_of(kJsonSpaces) + 1);
  if (!bson::is_valid_utf8(text) || text.contains('\0')) {
    return Fault{text.data() + offset, std::string(kEncodingAdvice)};
  }
  const std::string_view rest = text.substr(offset, 30);
  const std::string_view near = rest.substr(0, rest.find_first_of("\r\n"));
  const bool may_be_legacy = finder.cause.starts_with("invalid literal");
  return Fault{
      text.data() + offset,
      fmt::format(
          "{:.200}{}{}", finder.cause, near.empty() ? "" : fmt::format(", at `{}`", near),
          may_be_legacy ? " (--legacy reads bare names, single quotes, NaN and ISODate(…))" : "")};
}

class JsonParser : public RecordParser {
 public:
  std::optional<bson::View> parse(std::string_view text,
                                  std::vector<Guesses>& /*guesses*/) override {
    try {
      return reader_.read_padded(text);
    } catch (const Error& error) {
      throw find_syntax_fault(text).value_or(Fault{text.data(), error.what()});
    }
  }

 private:
  bson::JsonReader reader_{limits::kDocumentDepth};
};

class LegacyJsonParser : public RecordParser {
 public:
  std::optional<bson::View> parse(std::string_view text,
                                  std::vector<Guesses>& /*guesses*/) override {
    return reader_.read(modernize_json(text));
  }

 private:
  bson::JsonReader reader_{limits::kDocumentDepth};
};

class JsonFormat : public TextFormat {
 public:
  explicit JsonFormat(bool legacy) : legacy_(legacy) {}

  size_t split(std::string_view text, bool is_last, std::vector<Record>& records) override {
    size_t at = 0;
    while (at < text.size()) {
      const size_t length =
          pass_punctuation(text[at]) ? 1 : take_record(text, at, is_last, records);
      if (length == 0) {
        return at;
      }
      at += length;
    }
    if (is_last && place_ != Place::kOutsideArray) {
      records.push_back({text.substr(at), "the file ends before the array's closing ']'"});
    }
    return at;
  }

  std::unique_ptr<RecordParser> make_parser() const override {
    if (legacy_) {
      return std::make_unique<LegacyJsonParser>();
    }
    return std::make_unique<JsonParser>();
  }

 private:
  enum class Place { kOutsideArray, kBeforeItem, kAfterItem };

  bool pass_punctuation(char next) {
    const auto move = [&](bool allowed, Place place) {
      place_ = allowed ? place : place_;
      return allowed;
    };
    switch (next) {
      case '\n':
        indentation_ = 0;
        return true;
      case ' ':
      case '\t':
        ++indentation_;
        return true;
      case '\r':
        return true;
      case '[':
        return move(place_ == Place::kOutsideArray, Place::kBeforeItem);
      case ']':
        return move(place_ != Place::kOutsideArray, Place::kOutsideArray);
      case ',':
        return place_ == Place::kOutsideArray ||
               move(place_ == Place::kAfterItem, Place::kBeforeItem);
      default:
        return false;
    }
  }

  /// Returns the length that it has dealt with, or 0 if it needs more text.
  size_t take_record(std::string_view text, size_t at, bool is_last, std::vector<Record>& records) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with(kByteOrderMark)) {
      return kByteOrderMark.size();
    }
    if (rest.front() != '{') {
      return take_broken(rest, is_last, describe_stray(rest), records);
    }
    const ObjectEnd end = legacy_ ? find_legacy_object_end(rest) : find_object_end(rest);
    if (end.length == 0) {
      const bool is_hopeless =
          end.is_broken || is_last || rest.size() >= limits::kImportRecordBytes;
      return is_hopeless ? take_broken(rest, is_last, nullptr, records) : 0;
    }
    records.push_back({rest.substr(0, end.length), place_ == Place::kAfterItem
                                                       ? "expected ',' or ']' after a document"
                                                       : nullptr});
    place_ = place_ == Place::kOutsideArray ? place_ : Place::kAfterItem;
    document_indentation_ = indentation_;
    return end.length;
  }

  static const char* describe_stray(std::string_view rest) {
    if (rest.front() == '\xFF' || rest.front() == '\xFE' || rest.substr(0, 2).contains('\0')) {
      return kEncodingAdvice.data();
    }
    return "expected a document, which starts with '{' (for a table, give --type csv or --type "
           "tsv)";
  }

  /// A broken record reaches to the next line that starts as documents do, which is where
  /// `--skipErrors` goes on.
  size_t take_broken(std::string_view rest, bool is_last, const char* fault,
                     std::vector<Record>& records) {
    const size_t indentation = fault == nullptr ? indentation_ : document_indentation_;
    size_t length = rest.find('\n');
    for (; length != std::string_view::npos; length = rest.find('\n', length + 1)) {
      const size_t first = rest.find_first_not_of(" \t", length + 1);
      if (first != std::string_view::npos && rest[first] == '{' &&
          first - length - 1 <= indentation) {
        break;
      }
    }
    if (length == std::string_view::npos && !is_last) {
      if (rest.size() >= limits::kImportRecordBytes && fault != nullptr) {
        throw Fault{rest.data(), fault, Fault::Severity::kFatal};
      }
      return 0;
    }
    records.push_back({rest.substr(0, length), fault});
    const bool goes_on = length != std::string_view::npos && place_ != Place::kOutsideArray;
    place_ = goes_on ? Place::kBeforeItem : Place::kOutsideArray;
    return records.back().text.size();
  }

  bool legacy_;
  Place place_ = Place::kOutsideArray;
  /// The spaces between records since the line began, and before the last whole document.
  size_t indentation_ = 0;
  size_t document_indentation_ = 0;
};

}  // namespace

std::unique_ptr<TextFormat> make_json_format(bool legacy) {
  return std::make_unique<JsonFormat>(legacy);
}

}  // namespace sheaf::transfer
