#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "bson/iso_date.h"
#include "bson/json.h"

namespace sheaf::bson {
namespace {

constexpr size_t kDisplayedStringBytes = 150;
constexpr size_t kDisplayedBinaryBytes = 70;
constexpr size_t kDisplayedBytes = 4096;
constexpr uint8_t kLengthPrefixedSubtype = 2;

void append_integer(std::string& text, int64_t number) {
  char digits[20];
  text.append(digits, std::to_chars(digits, std::end(digits), number).ptr - digits);
}

/// The shortest digits that read back as finite `number`, and never as an integer.
void append_finite(std::string& text, double number) {
  const double magnitude = std::abs(number);
  const bool plain = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  char buffer[32];
  const std::string_view digits(buffer,
                                std::to_chars(buffer, std::end(buffer), number, format).ptr);
  text.append(digits);
  if (plain && !digits.contains('.')) {
    text.append(".0");
  }
}

void append_hex(std::string& text, std::string_view bytes,
                const char* digits = "0123456789abcdef") {
  size_t position = text.size();
  text.resize(position + 2 * bytes.size());
  for (const uint8_t byte : bytes) {
    text[position++] = digits[byte >> 4];
    text[position++] = digits[byte & 0xF];
  }
}

bool needs_escape(char byte) {
  return static_cast<uint8_t>(byte) < ' ' || byte == '"' || byte == '\\';
}

/// The length of the start of `raw` that can be written as it is, found eight bytes at a time.
size_t plain_length(std::string_view raw) {
  constexpr uint64_t kOnes = 0x0101'0101'0101'0101;
  size_t length = 0;
  for (; length + 8 <= raw.size(); length += 8) {
    const auto word = load<uint64_t>(raw.data() + length);
    const uint64_t borrows =
        (word - kOnes * ' ') | ((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes);
    if ((borrows & ~word & kOnes * 0x80) != 0) {
      break;
    }
  }
  while (length < raw.size() && !needs_escape(raw[length])) {
    ++length;
  }
  return length;
}

void append_quoted(std::string& text, std::string_view raw) {
  constexpr std::string_view kShortEscaped = "\"\\\b\f\n\r\t";
  text.push_back('"');
  for (size_t plain = plain_length(raw); plain < raw.size(); plain = plain_length(raw)) {
    text.append(raw.substr(0, plain)).push_back('\\');
    if (const size_t found = kShortEscaped.find(raw[plain]); found != std::string_view::npos) {
      text.push_back("\"\\bfnrt"[found]);
    } else {
      append_hex(text.append("u00"), raw.substr(plain, 1));
    }
    raw.remove_prefix(plain + 1);
  }
  text.append(raw).push_back('"');
}

class JsonWriter {
 public:
  JsonWriter(std::string& text, JsonStyle style)
      : text_(text),
        canonical_(style == JsonStyle::kCanonical),
        lossless_(style == JsonStyle::kLossless) {}

  void write(Value value) {
    switch (value.type()) {
      case Type::kString:
        return append_quoted(text_, value.as_string());
      case Type::kDocument:
      case Type::kArray:
        return container(value.as_view(), value.is_document());
      case Type::kInt32:
        return integer(R"({"$numberInt":")", value.as_integer(), canonical_);
      case Type::kInt64:
        return integer(R"({"$numberLong":")", value.as_integer(),
                       canonical_ || (lossless_ && std::in_range<int32_t>(value.as_integer())));
      case Type::kDouble:
        return floating(value.as_double());
      case Type::kDecimal:
        return wrapped(R"({"$numberDecimal":)", value.as_decimal().to_string());
      case Type::kBool:
        return raw(value.as_bool() ? "true" : "false");
      case Type::kObjectId:
        append_hex(text_.append(R"({"$oid":")"), value.bytes());
        return raw(R"("})");
      case Type::kDate:
        return date(value.as_date());
      case Type::kBinary:
        return binary(value.as_binary());
      case Type::kRegex:
        return regex(value.as_regex());
      case Type::kTimestamp:
        return raw(fmt::format(R"({{"$timestamp":{{"t":{},"i":{}}}}})", value.as_timestamp() >> 32,
                               value.as_timestamp() & UINT32_MAX));
      case Type::kCode:
        return wrapped(R"({"$code":)", value.as_string());
      case Type::kSymbol:
        return wrapped(R"({"$symbol":)", value.as_string());
      case Type::kCodeWithScope:
        append_quoted(text_.append(R"({"$code":)"), value.as_code_with_scope().first);
        raw(R"(,"$scope":)");
        write(value.as_code_with_scope().second);
        return raw("}");
      case Type::kDbPointer:
        append_quoted(text_.append(R"({"$dbPointer":{"$ref":)"), value.as_db_pointer().first);
        raw(R"(,"$id":)");
        write(value.as_db_pointer().second);
        return raw("}}");
      case Type::kMinKey:
        return raw(R"({"$minKey":1})");
      case Type::kMaxKey:
        return raw(R"({"$maxKey":1})");
      case Type::kUndefined:
        return raw(R"({"$undefined":true})");
      case Type::kNull:
      case Type::kMissing:
        return raw("null");
    }
  }

 private:
  void raw(std::string_view syntax) { text_.append(syntax); }

  void wrapped(std::string_view opening, std::string_view content) {
    append_quoted(text_.append(opening), content);
    text_.push_back('}');
  }

  void container(View fields, bool named) {
    text_.push_back(named ? '{' : '[');
    for (const auto& [name, value] : fields) {
      if (named) {
        append_quoted(text_, name);
        text_.push_back(':');
      }
      write(value);
      text_.push_back(',');
    }
    if (!fields.empty()) {
      text_.pop_back();
    }
    text_.push_back(named ? '}' : ']');
  }

  void integer(std::string_view opening, int64_t number, bool typed) {
    if (!typed) {
      return append_integer(text_, number);
    }
    append_integer(text_.append(opening), number);
    raw(R"("})");
  }

  void floating(double number) {
    if (std::isfinite(number) && !canonical_) {
      return append_finite(text_, number);
    }
    raw(R"({"$numberDouble":")");
    if (std::isfinite(number)) {
      append_finite(text_, number);
    } else {
      raw(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
    }
    raw(R"("})");
  }

  void date(int64_t milliseconds) {
    if (canonical_ || milliseconds < 0 || !has_iso_form(milliseconds)) {
      integer(R"({"$date":{"$numberLong":")", milliseconds, true);
      return raw("}");
    }
    append_iso_date(text_.append(R"({"$date":")"), milliseconds);
    if (milliseconds % 1000 == 0) {
      text_.erase(text_.rfind('.'), 4);
    }
    raw(R"("})");
  }

  void binary(Binary binary) {
    if (binary.subtype == kLengthPrefixedSubtype && binary.bytes.size() >= 4) {
      binary.bytes.remove_prefix(4);
    }
    raw(fmt::format(R"({{"$binary":{{"base64":"{}","subType":"{:02x}"}}}})",
                    absl::Base64Escape({binary.bytes.data(), binary.bytes.size()}),
                    binary.subtype));
  }

  void regex(Regex regex) {
    std::string options(regex.options);
    std::ranges::sort(options);
    append_quoted(text_.append(R"({"$regularExpression":{"pattern":)"), regex.pattern);
    wrapped(R"(,"options":)", options);
    raw("}");
  }

  std::string& text_;
  bool canonical_;
  bool lossless_;
};

std::string display_string(std::string_view text) {
  if (text.size() <= kDisplayedStringBytes + 10) {
    return fmt::format("\"{}\"", text);
  }
  size_t cut = kDisplayedStringBytes;
  while (cut > 0 && (text[cut] & 0xC0) == 0x80) {
    --cut;
  }
  return fmt::format("\"{}...\"", text.substr(0, cut));
}

std::string display_binary(Binary binary) {
  std::string hex;
  if (binary.subtype == Binary::kUuid && binary.bytes.size() == 16) {
    append_hex(hex, binary.bytes);
    for (const size_t dash : {8, 13, 18, 23}) {
      hex.insert(dash, 1, '-');
    }
    return fmt::format("UUID(\"{}\")", hex);
  }
  append_hex(hex, binary.bytes.substr(0, kDisplayedBinaryBytes), "0123456789ABCDEF");
  return fmt::format("BinData({}, {}{})", binary.subtype, hex,
                     binary.bytes.size() > kDisplayedBinaryBytes ? "..." : "");
}

std::string display_container(View fields, bool named) {
  if (fields.empty()) {
    return named ? "{}" : "[]";
  }
  std::string text;
  for (const auto& [name, value] : fields) {
    text.append(text.empty() ? "" : ", ");
    if (text.size() > kDisplayedBytes) {
      text.append("...");
      break;
    }
    if (named) {
      text.append(name).append(": ");
    }
    text.append(to_display(value));
  }
  return named ? "{ " + text + " }" : "[ " + text + " ]";
}

std::string display_double(double number) {
  std::string digits = fmt::format("{:.16g}", number);
  return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace

void append_json(std::string& text, Value value, JsonStyle style) {
  JsonWriter(text, style).write(value);
}

std::string to_json(Value value, JsonStyle style) {
  std::string text;
  append_json(text, value, style);
  return text;
}

std::string to_display(Value value) {
  switch (value.type()) {
    case Type::kString:
    case Type::kSymbol:
      return display_string(value.as_string());
    case Type::kDocument:
    case Type::kArray:
      return display_container(value.as_view(), value.is_document());
    case Type::kDouble:
      return display_double(value.as_double());
    case Type::kDecimal:
      return value.as_decimal().to_string();
    case Type::kObjectId:
      return fmt::format("ObjectId('{}')", value.as_object_id().to_hex());
    case Type::kDate:
      return fmt::format("new Date({})", value.as_date());
    case Type::kBinary:
      return display_binary(value.as_binary());
    case Type::kRegex:
      return fmt::format("/{}/{}", value.as_regex().pattern, value.as_regex().options);
    case Type::kTimestamp:
      return fmt::format("Timestamp({}, {})", value.as_timestamp() >> 32,
                         value.as_timestamp() & UINT32_MAX);
    case Type::kCode:
      return fmt::format("Code({})", display_string(value.as_string()));
    case Type::kCodeWithScope:
      return fmt::format("CodeWScope( {}, {})", display_string(value.as_code_with_scope().first),
                         to_display(value.as_code_with_scope().second));
    case Type::kDbPointer:
      return fmt::format("DBRef('{}', {})", value.as_db_pointer().first,
                         value.as_db_pointer().second.to_hex());
    case Type::kMinKey:
      return "MinKey";
    case Type::kMaxKey:
      return "MaxKey";
    case Type::kUndefined:
      return "undefined";
    case Type::kMissing:
      return "MISSING";
    default:
      return to_json(value);
  }
}

}  // namespace sheaf::bson
