#include "transfer/legacy_json.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/table.h"
#include "bson/json.h"
#include "transfer/text_format.h"

namespace sheaf::transfer {
namespace {

struct LegacyWord {
  std::string_view name;
  size_t arguments;
  /// Extended JSON, with places for the arguments without their quotes.
  std::string_view format;
};

constexpr LegacyWord kLegacyWords[] = {
    {"ObjectId", 1, R"({{"$oid":"{0}"}})"},
    {"ISODate", 1, R"({{"$date":"{0}"}})"},
    {"Date", 1, R"({{"$date":{{"$numberLong":"{0}"}}}})"},
    {"NumberInt", 1, R"({{"$numberInt":"{0}"}})"},
    {"NumberLong", 1, R"({{"$numberLong":"{0}"}})"},
    {"Long", 1, R"({{"$numberLong":"{0}"}})"},
    {"NumberDecimal", 1, R"({{"$numberDecimal":"{0}"}})"},
    {"Decimal128", 1, R"({{"$numberDecimal":"{0}"}})"},
    {"UUID", 1, R"({{"$uuid":"{0}"}})"},
    {"BinData", 2, R"({{"$binary":{{"base64":"{1}","subType":"{2:x}"}}}})"},
    {"Timestamp", 2, R"({{"$timestamp":{{"t":{0},"i":{1}}}}})"},
    {"RegExp", 2, R"({{"$regularExpression":{{"pattern":"{0}","options":"{1}"}}}})"},
    {"MinKey", 0, R"({{"$minKey":1}})"},
    {"MaxKey", 0, R"({{"$maxKey":1}})"},
    {"undefined", 0, R"({{"$undefined":true}})"},
    {"NaN", 0, R"({{"$numberDouble":"NaN"}})"},
    {"Infinity", 0, R"({{"$numberDouble":"Infinity"}})"},
    {"-Infinity", 0, R"({{"$numberDouble":"-Infinity"}})"},
    {"true", 0, "true"},
    {"false", 0, "false"},
    {"null", 0, "null"},
    {"new", 0, ""},
};
static_assert(names_are_unique(kLegacyWords));

bool is_word_character(char character) {
  return absl::ascii_isalnum(character) || (character & 0x80) != 0 ||
         std::string_view("_$.+-").contains(character);
}

bool is_quote(char character) {
  return character == '"' || character == '\'';
}

/// Divides text into strings, regular expressions, words or numbers, and single characters.
class LegacyTokens {
 public:
  explicit LegacyTokens(std::string_view text) : rest_(text) {}

  /// Empty at the end. A string or pattern that its line does not close is only its first
  /// character.
  std::string_view peek() {
    while (!rest_.empty() && absl::ascii_isspace(rest_.front())) {
      rest_.remove_prefix(1);
    }
    return rest_.substr(0, rest_.empty() ? 0 : token_length());
  }

  std::string_view take() {
    const std::string_view token = peek();
    rest_.remove_prefix(token.size());
    return token;
  }

  bool accept(std::string_view token) { return peek() == token && !take().empty(); }

 private:
  size_t token_length() const {
    const char first = rest_.front();
    if (!is_quote(first) && first != '/') {
      return std::max<size_t>(1, word_end(0));
    }
    for (size_t at = 1; at < rest_.size() && rest_[at] != '\n'; at += rest_[at] == '\\' ? 2 : 1) {
      if (rest_[at] == first) {
        return first == '/' ? word_end(at + 1) : at + 1;
      }
    }
    return 1;
  }

  size_t word_end(size_t from) const {
    return std::find_if_not(rest_.begin() + from, rest_.end(), is_word_character) - rest_.begin();
  }

  std::string_view rest_;
};

/// What goes between double quotes for a token that is quoted in either way, or not at all.
std::string string_content(std::string_view token) {
  if (token.size() < 2 || !is_quote(token.front())) {
    return std::string(token);
  }
  std::string content;
  for (size_t at = 1; at + 1 < token.size(); ++at) {
    const bool escaped = token[at] == '\\';
    at += escaped ? 1 : 0;
    content.append(token[at] == '"' || (escaped && token[at] != '\'') ? "\\" : "")
        .push_back(token[at]);
  }
  return content;
}

std::string modernize_word(std::string_view name, LegacyTokens& tokens) {
  const LegacyWord* word = find_by_name(kLegacyWords, name);
  if (word == nullptr) {
    throw Fault{name.data(), fmt::format("'{:.40}' is not a value; text needs quotes", name)};
  }
  std::array<std::string, 2> arguments;
  const bool called = tokens.accept("(");
  for (size_t index = 0; index < word->arguments; ++index) {
    const bool introduced = index == 0 ? called : tokens.accept(",");
    if (word->name == "Date" && tokens.peek().size() > 1 && is_quote(tokens.peek().front())) {
      word = find_by_name(kLegacyWords, "ISODate");
    }
    arguments[index] = introduced ? string_content(tokens.take()) : "";
  }
  if (called ? !tokens.accept(")") : word->arguments > 0) {
    throw Fault{name.data(), fmt::format("{} takes {} argument(s)", name, word->arguments)};
  }
  return fmt::format(fmt::runtime(word->format), arguments[0], arguments[1],
                     std::strtol(arguments[0].c_str(), nullptr, 10));
}

}  // namespace

ObjectEnd find_legacy_object_end(std::string_view text) {
  LegacyTokens tokens(text);
  size_t depth = 0;
  for (std::string_view token = tokens.take(); !token.empty(); token = tokens.take()) {
    const size_t end = token.data() + token.size() - text.data();
    depth += token == "{" ? 1 : 0;
    if (token == "}" && --depth == 0) {
      return {.length = end};
    }
    if (token == "\"" || token == "'" || token == "/") {
      return {.is_broken = text.find('\n', end) != std::string_view::npos};
    }
  }
  return {};
}

std::string modernize_json(std::string_view text) {
  LegacyTokens tokens(text);
  std::string json;
  for (std::string_view token = tokens.take(); !token.empty(); token = tokens.take()) {
    const char first = token.front();
    if (token.size() == 1 && (is_quote(first) || first == '/')) {
      throw Fault{token.data(), fmt::format("this {} is not closed on its line", first)};
    }
    if (is_quote(first) || (is_word_character(first) && tokens.peek() == ":")) {
      json.append(fmt::format("\"{}\"", string_content(token)));
    } else if (first == '/') {
      const size_t closing = token.rfind('/');
      json.append(fmt::format(R"({{"$regularExpression":{{"pattern":{},"options":"{}"}}}})",
                              bson::to_json(token.substr(1, closing - 1)),
                              token.substr(closing + 1)));
    } else if (is_word_character(first) &&
               !absl::ascii_isdigit(token[first == '-' && token.size() > 1 ? 1 : 0])) {
      json.append(modernize_word(token, tokens));
    } else {
      json.append(token).push_back(' ');
    }
  }
  return json;
}

}  // namespace sheaf::transfer
