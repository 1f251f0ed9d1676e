#include "transfer/column.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/limits.h"
#include "base/table.h"
#include "expr/path.h"

namespace sheaf::transfer {

/// What a conversion has to work with. `text` is trimmed, and any decimal mark in it is a point.
struct Cell {
  std::string_view text;
  std::string_view argument;
  Arena& arena;
};

/// A part of a date layout, and the same for `absl::ParseTime`. Longer ones come first.
struct LayoutPart {
  std::string_view written;
  std::string_view format;
};

namespace {

using bson::Value;

absl::string_view for_abseil(std::string_view text) {
  return {text.data(), text.size()};
}

template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

template <typename Number>
Value cell_as_number(const Cell& cell) {
  const bool has_plus = cell.text.starts_with('+') && !cell.text.starts_with("+-");
  const std::optional<Number> number = whole_text_as<Number>(cell.text.substr(has_plus ? 1 : 0));
  return number ? Value(*number) : Value();
}

Value cell_as_decimal(const Cell& cell) {
  const std::optional<bson::Decimal> number = bson::Decimal::parse(cell.text);
  return number ? Value(*number).copy_to(cell.arena) : Value();
}

Value cell_as_boolean(const Cell& cell) {
  const bool is_true = cell.text == "1" || absl::EqualsIgnoreCase(for_abseil(cell.text), "true");
  const bool is_false = cell.text == "0" || absl::EqualsIgnoreCase(for_abseil(cell.text), "false");
  return is_true || is_false ? Value(is_true) : Value();
}

Value cell_as_date(const Cell& cell) {
  absl::Time time;
  const bool parsed =
      absl::ParseTime(for_abseil(cell.argument), for_abseil(cell.text), &time, nullptr);
  return parsed && time != absl::InfiniteFuture() && time != absl::InfinitePast()
             ? Value::date(absl::ToUnixMillis(time))
             : Value();
}

/// Hexadecimal and base32: digits of so many bits each.
bool decode_digits(std::string_view text, std::string_view alphabet, int bits, std::string& bytes) {
  uint32_t pending = 0;
  int pending_bits = 0;
  for (const char character : text) {
    const size_t digit = alphabet.find(absl::ascii_toupper(character));
    if (digit == std::string_view::npos) {
      return false;
    }
    pending = pending << bits | static_cast<uint32_t>(digit);
    pending_bits += bits;
    if (pending_bits >= 8) {
      pending_bits -= 8;
      bytes.push_back(static_cast<char>(pending >> pending_bits));
    }
  }
  return pending_bits < bits;
}

Value cell_as_binary(const Cell& cell) {
  std::string bytes;
  const bool decoded = cell.argument == "base64"
                           ? absl::Base64Unescape(for_abseil(cell.text), &bytes)
                       : cell.argument == "base32"
                           ? decode_digits(cell.text.substr(0, cell.text.find_last_not_of('=') + 1),
                                           "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 5, bytes)
                           : decode_digits(cell.text, "0123456789ABCDEF", 4, bytes);
  return decoded ? Value::binary({0, bytes}, cell.arena) : Value();
}

constexpr LayoutPart kGoLayout[] = {
    {"January", "%B"},
    {"Jan", "%b"},
    {"Monday", "%A"},
    {"Mon", "%a"},
    {"2006", "%Y"},
    {"Z07:00", "%Ez"},
    {"-07:00", "%Ez"},
    {"Z0700", "%z"},
    {"-0700", "%z"},
    {"-07", "%z"},
    {"05.000000000", "%E*S"},
    {"05.999999999", "%E*S"},
    {"05.000000", "%E*S"},
    {"05.999999", "%E*S"},
    {"05.000", "%E*S"},
    {"05.999", "%E*S"},
    {"01", "%m"},
    {"02", "%d"},
    {"03", "%I"},
    {"04", "%M"},
    {"05", "%E*S"},
    {"06", "%y"},
    {"15", "%H"},
    {"_2", "%e"},
    {"PM", "%p"},
    {"pm", "%p"},
    {"1", "%m"},
    {"2", "%d"},
    {"3", "%I"},
    {"4", "%M"},
    {"5", "%E*S"},
};
constexpr LayoutPart kMicrosoftLayout[] = {
    {"dddd", "%A"}, {"ddd", "%a"}, {"dd", "%d"},   {"d", "%d"},  {"MMMM", "%B"},     {"MMM", "%b"},
    {"MM", "%m"},   {"M", "%m"},   {"yyyy", "%Y"}, {"yy", "%y"}, {"hh", "%I"},       {"h", "%I"},
    {"HH", "%H"},   {"H", "%H"},   {"mm", "%M"},   {"m", "%M"},  {"ss.fff", "%E*S"}, {"ss", "%E*S"},
    {"s", "%E*S"},  {"tt", "%p"},  {"zzz", "%Ez"}, {"zz", "%z"},
};
constexpr LayoutPart kOracleLayout[] = {
    {"MONTH", "%B"},    {"MON", "%b"},    {"MM", "%m"},   {"MI", "%M"}, {"DAY", "%A"},
    {"DY", "%a"},       {"DD", "%d"},     {"YYYY", "%Y"}, {"YY", "%y"}, {"HH24", "%H"},
    {"HH12", "%I"},     {"HH", "%I"},     {"SS", "%E*S"}, {"AM", "%p"}, {"PM", "%p"},
    {"TZH:TZM", "%Ez"}, {"TZHTZM", "%z"}, {"TZH", "%z"},
};

std::string translate_layout(std::string_view layout, std::span<const LayoutPart> parts) {
  std::string format;
  while (!layout.empty()) {
    const auto part = std::ranges::find_if(
        parts, [&](const LayoutPart& row) { return layout.starts_with(row.written); });
    format.append(part != parts.end()     ? part->format
                  : layout.front() == '%' ? "%%"
                                          : layout.substr(0, 1));
    layout.remove_prefix(part != parts.end() ? part->written.size() : 1);
  }
  return format;
}

std::string significant_digits(std::string_view numeral) {
  std::string digits(numeral.substr(0, numeral.find_first_of("eE")));
  std::erase_if(digits, [](char character) { return !absl::ascii_isdigit(character); });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

/// Whether a double has every digit of the `numeral` from which it was read.
bool keeps_digits(double number, std::string_view numeral) {
  constexpr size_t kDigitsAlwaysKept = 15;
  constexpr int kDigitsEverKept = 17;
  if (numeral.size() <= kDigitsAlwaysKept && (std::isnormal(number) || number == 0)) {
    return true;
  }
  const std::string digits = significant_digits(numeral);
  return digits.size() <= kDigitsEverKept &&
         (digits.empty() || digits == significant_digits(fmt::format("{}", number)) ||
          digits == significant_digits(fmt::format("{:.{}e}", number, digits.size() - 1)));
}

/// Missing for what only looks like a number: `00501`, `+15551234`, twenty digits, `7E2`.
Value guess_number(std::string_view text) {
  const std::string_view unsigned_text = text.substr(text.starts_with('-') ? 1 : 0);
  const size_t digits =
      std::ranges::find_if_not(unsigned_text, absl::ascii_isdigit) - unsigned_text.begin();
  if (digits > 1 && unsigned_text.front() == '0') {
    return {};
  }
  if (digits == unsigned_text.size()) {
    const std::optional<int64_t> integer = whole_text_as<int64_t>(text);
    return integer && text != "-0" ? Value::integer(*integer) : Value();
  }
  const bool has_fraction = unsigned_text[digits] == '.' && !text.ends_with('.');
  const bool has_signed_exponent =
      digits == 1 && unsigned_text.find_first_of("+-") != std::string_view::npos;
  const auto number =
      has_fraction || has_signed_exponent ? whole_text_as<double>(text) : std::nullopt;
  return number && keeps_digits(*number, text) ? Value(*number) : Value();
}

/// Swaps commas and points, so that a point in a file of decimal commas makes no number.
std::string with_decimal_point(std::string_view text) {
  std::string swapped(text);
  for (char& character : swapped) {
    character = character == ',' ? '.' : character == '.' ? ',' : character;
  }
  return swapped;
}

}  // namespace

struct Column::Type {
  std::string_view name;
  /// Null for the two types that take any text.
  Value (*convert)(const Cell&);
  std::span<const LayoutPart> layout;
  bool has_decimal_mark = false;
};

constexpr Column::Type kColumnTypes[] = {
    {"auto", nullptr},
    {"string", nullptr},
    {"int32", cell_as_number<int32_t>},
    {"int64", cell_as_number<int64_t>},
    {"double", cell_as_number<double>, {}, true},
    {"decimal", cell_as_decimal, {}, true},
    {"boolean", cell_as_boolean},
    {"binary", cell_as_binary},
    {"date", cell_as_date, kGoLayout},
    {"date_go", cell_as_date, kGoLayout},
    {"date_ms", cell_as_date, kMicrosoftLayout},
    {"date_oracle", cell_as_date, kOracleLayout},
};

std::string_view trimmed(std::string_view text) {
  const absl::string_view rest = absl::StripAsciiWhitespace(for_abseil(text));
  return {rest.data(), rest.size()};
}

Column::Column(std::string_view heading, bool has_type, char decimal_mark)
    : name_(trimmed(heading)), type_(kColumnTypes), decimal_mark_(decimal_mark) {
  const size_t bracket = name_.rfind('(');
  const size_t dot = name_.rfind('.', bracket);
  const bool well_formed =
      bracket != std::string::npos && dot != std::string::npos && name_.ends_with(')');
  const Type* named =
      well_formed ? find_by_name(kColumnTypes, name_.substr(dot + 1, bracket - dot - 1)) : nullptr;
  if (!has_type && named != nullptr) {
    fail(Code::kBadValue, "the heading '{}' names a type; give --columnsHaveTypes", name_);
  }
  if (!has_type || name_.empty()) {
    return;
  }
  type_ = named;
  if (type_ == nullptr) {
    fail(Code::kBadValue,
         "with --columnsHaveTypes '{}' must end in .auto(), .string(), .int32(), .int64(), "
         ".double(), "
         ".decimal(), .boolean(), .binary(ENCODING) or .date(LAYOUT)",
         name_);
  }
  argument_ = name_.substr(bracket + 1, name_.size() - bracket - 2);
  const bool fits = type_->name == "binary"
                        ? argument_ == "hex" || argument_ == "base32" || argument_ == "base64"
                        : argument_.empty() == type_->layout.empty();
  if (!fits) {
    fail(Code::kBadValue,
         "'{}' has the wrong argument: binary takes hex, base32 or base64, a date takes a layout "
         "such as 2006-01-02, and other types take none",
         name_);
  }
  if (!type_->layout.empty()) {
    argument_ = translate_layout(
        type_->name == "date_oracle" ? absl::AsciiStrToUpper(argument_) : argument_, type_->layout);
  }
  name_.resize(dot);
  guesses_type_ = type_->name == "auto";
}

std::string_view Column::type_name() const {
  return type_->name;
}

Value Column::convert(std::string_view cell, Arena& arena) const {
  if (type_->convert == nullptr) {
    return guesses_type() ? guess(cell) : cell;
  }
  if (type_->has_decimal_mark && decimal_mark_ == ',') {
    return type_->convert({with_decimal_point(trimmed(cell)), argument_, arena});
  }
  return type_->convert({trimmed(cell), argument_, arena});
}

Value Column::guess(std::string_view cell) const {
  const std::string_view text = trimmed(cell);
  if (text.empty() || !absl::ascii_isdigit(text.back())) {
    return cell;
  }
  const Value number =
      decimal_mark_ == ',' ? guess_number(with_decimal_point(text)) : guess_number(text);
  return number.is_present() ? number : cell;
}

RowLayout::RowLayout(std::span<const Column> columns, bool numbers_are_positions) {
  for (size_t column = 0; column < columns.size(); ++column) {
    const std::string& name = columns[column].name();
    if (name.empty()) {
      continue;
    }
    const expr::Path path(name);
    // In a heading such as "No." or "Price (incl. VAT)" the points are punctuation.
    const bool nests = std::ranges::none_of(path.steps(), [](const expr::Path::Step& step) {
      return step.name.empty() || step.name.starts_with(' ');
    });
    const size_t steps = nests ? path.size() : 1;
    Node* node = &root_;
    for (size_t step = 0; step < steps; ++step) {
      const std::string& part = nests ? path.steps()[step].name : name;
      const auto found = std::ranges::find(node->children, part, &Node::name);
      if (found != node->children.end() && (found->children.empty() || step + 1 == steps)) {
        fail(Code::kBadValue,
             "the columns '{}' and '{}' claim the same field; give other names with --skipLines 1 "
             "--fields",
             columns[found->column].name(), name);
      }
      node = found != node->children.end() ? &*found
                                           : &node->children.emplace_back(Node{part, column});
    }
  }
  if (numbers_are_positions) {
    std::ranges::for_each(root_.children, &Node::mark_arrays);
  }
}

void RowLayout::Node::mark_arrays() {
  is_array = std::ranges::any_of(
      children, [](const Node& child) { return whole_text_as<uint32_t>(child.name).has_value(); });
  for (size_t position = 0; position < children.size(); ++position) {
    if (is_array && children[position].name != std::to_string(position)) {
      fail(Code::kBadValue,
           "the columns of the array '{}' must count up from 0, but '{}' stands for {}", name,
           children[position].name, position);
    }
    children[position].mark_arrays();
  }
}

bool RowLayout::Node::is_present(std::span<const Value> values) const {
  return children.empty() ? values[column].is_present()
                          : std::ranges::any_of(children, [&](const Node& child) {
                              return child.is_present(values);
                            });
}

void RowLayout::Node::write_children(std::span<const Value> values, bson::Builder& document) const {
  auto unwritten = children.begin();
  for (auto child = children.begin(); child != children.end(); ++child) {
    if (!child->is_present(values)) {
      continue;
    }
    // A blank before an item becomes null, so that the item keeps its position.
    for (; is_array && unwritten != child; ++unwritten) {
      document.append(unwritten->name, Value::null());
    }
    unwritten = child + 1;
    if (child->children.empty()) {
      document.append(child->name, values[child->column]);
    } else {
      child->write_children(values, child->is_array ? document.open_array(child->name)
                                                    : document.open_document(child->name));
      document.close();
    }
  }
}

void RowLayout::write(std::span<const Value> values, bson::Builder& document) const {
  root_.write_children(values, document);
}

}  // namespace sheaf::transfer
