#include "expr/conversion.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "bson/json.h"
#include "bson/validate.h"
#include "expr/dates/date_text.h"
#include "expr/number.h"

namespace sheaf::expr {
namespace {

using bson::Decimal;
using bson::Type;
using bson::Value;

constexpr size_t kUuidBytes = 16;

// Each conversion below gives nothing, or missing, for a value that it cannot convert.

template <typename Number, typename... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  text.remove_prefix(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string in_byte_order(std::string_view bytes, const Conversion& conversion) {
  return conversion.is_big_endian ? std::string(bytes.rbegin(), bytes.rend()) : std::string(bytes);
}

std::optional<int64_t> integer_from_bytes(std::string bytes, size_t most_bytes) {
  if (!std::has_single_bit(bytes.size()) || bytes.size() > most_bytes) {
    return std::nullopt;
  }
  bytes.resize(sizeof(int64_t), (bytes.back() & 0x80) != 0 ? '\xFF' : '\0');
  return load<int64_t>(bytes.data());
}

std::optional<int64_t> to_whole_number(Value value, const Conversion& conversion) {
  const bool is_narrow = conversion.target == Type::kInt32;
  switch (value.type()) {
    case Type::kBool:
      return value.as_bool() ? 1 : 0;
    case Type::kDate:
      return is_narrow ? std::nullopt : std::optional(value.as_date());
    case Type::kString:
      return parse_number<int64_t>(value.as_string(), conversion.base == 0 ? 10 : conversion.base);
    case Type::kBinary:
      return integer_from_bytes(in_byte_order(value.as_binary().bytes, conversion),
                                is_narrow ? 4 : 8);
    default:
      return value.is_number() ? to_integer(value, Rounding::kTowardZero) : std::nullopt;
  }
}

Value to_int(Value value, const Conversion& conversion) {
  const bool is_too_great =
      value.is(Type::kDouble) && (value.as_double() > INT32_MAX || value.as_double() < INT32_MIN);
  const Value number = Value::integer(to_whole_number(value, conversion).value_or(INT64_MAX));
  return number.is(Type::kInt32) && !is_too_great ? number : Value();
}

template <typename Result>
Value or_missing(const std::optional<Result>& result) {
  return result ? Value(*result) : Value();
}

Value to_double(Value value, const Conversion& conversion) {
  if (value.is_string() && conversion.base == 0) {
    return or_missing(parse_number<double>(value.as_string()));
  }
  if (value.is(Type::kBinary)) {
    const std::string bytes = in_byte_order(value.as_binary().bytes, conversion);
    return bytes.size() == sizeof(double)  ? Value(load<double>(bytes.data()))
           : bytes.size() == sizeof(float) ? Value(double{load<float>(bytes.data())})
                                           : Value();
  }
  if (value.is(Type::kDecimal)) {
    const Decimal exact = value.as_decimal();
    const double near = exact.to_double();
    const bool is_lost = std::isinf(near) != exact.is_infinite() || (near == 0) != exact.is_zero();
    return is_lost ? Value() : near;
  }
  const Value number = value.is_number() ? value : or_missing(to_whole_number(value, conversion));
  return number.is_present() ? number.to_double() : Value();
}

Value to_decimal_number(Value value, const Conversion& conversion, Arena& arena) {
  if (value.is_string() && conversion.base == 0) {
    const auto number = Decimal::parse(value.as_string(), Decimal::Inexact::kRound);
    return number ? decimal_value(*number, arena) : Value();
  }
  const Value number = value.is_number() ? value : or_missing(to_whole_number(value, conversion));
  return number.is_present() && !value.is(Type::kBinary) ? decimal_value(to_decimal(number), arena)
                                                         : Value();
}

Value to_date(Value value) {
  switch (value.type()) {
    case Type::kDate:
      return value;
    case Type::kString:
      return Value::date(parse_date(value.as_string(), std::nullopt, std::nullopt));
    case Type::kObjectId:
      return Value::date(int64_t{value.as_object_id().seconds()} * 1000);
    case Type::kTimestamp:
      return Value::date(static_cast<int64_t>(value.as_timestamp() >> 32) * 1000);
    default:
      const bool is_wide = value.is_number() && !value.is(Type::kInt32);
      const auto number = is_wide ? to_integer(value, Rounding::kTowardZero) : std::nullopt;
      return number ? Value::date(*number) : Value();
  }
}

Value to_object_id(Value value, Arena& arena) {
  const auto id = value.is_string() ? bson::ObjectId::from_hex(value.as_string()) : std::nullopt;
  return id ? Value(*id).copy_to(arena) : (value.is(Type::kObjectId) ? value : Value());
}

void require_format(std::string_view format) {
  if (format.empty()) {
    fail(Code{4341115}, "$convert needs a format to convert between a string and binData");
  }
}

std::optional<std::string> binary_to_text(bson::Binary binary, std::string_view format) {
  require_format(format);
  const std::string bytes(binary.bytes);
  const bool is_uuid = binary.subtype == bson::Binary::kUuid && bytes.size() == kUuidBytes;
  if (is_uuid && (format == "uuid" || format == "auto")) {
    const std::string digits = absl::BytesToHexString(bytes);
    return fmt::format("{}-{}-{}-{}-{}", digits.substr(0, 8), digits.substr(8, 4),
                       digits.substr(12, 4), digits.substr(16, 4), digits.substr(20));
  }
  if (format == "base64" || format == "auto") {
    return absl::Base64Escape(bytes);
  }
  if (format == "base64url") {
    return absl::WebSafeBase64Escape(bytes);
  }
  if (format == "hex") {
    return absl::AsciiStrToUpper(absl::BytesToHexString(bytes));
  }
  return format == "utf8" && bson::is_valid_utf8(bytes) ? std::optional(bytes) : std::nullopt;
}

std::optional<std::string> bytes_from_hex(const std::string& digits) {
  const bool is_valid = digits.size() % 2 == 0 && std::ranges::all_of(digits, absl::ascii_isxdigit);
  return is_valid ? std::optional(absl::HexStringToBytes(digits)) : std::nullopt;
}

std::optional<std::string> text_to_bytes(std::string text, const Conversion& conversion) {
  const std::string_view format = conversion.format;
  require_format(format);
  if ((format == "uuid") != (conversion.subtype == bson::Binary::kUuid)) {
    return std::nullopt;
  }
  if (format == "uuid") {
    const bool has_dashes = text.size() == 36 && text[8] == '-' && text[13] == '-' &&
                            text[18] == '-' && text[23] == '-';
    return has_dashes && std::erase(text, '-') == 4 ? bytes_from_hex(text) : std::nullopt;
  }
  if (format == "hex" || format == "utf8") {
    return format == "hex" ? bytes_from_hex(text) : text;
  }
  std::string bytes;
  const bool is_valid = format == "base64"
                            ? text.size() % 4 == 0 && absl::Base64Unescape(text, &bytes)
                            : format == "base64url" && absl::WebSafeBase64Unescape(text, &bytes);
  return is_valid ? std::optional(bytes) : std::nullopt;
}

Value to_binary(Value value, const Conversion& conversion, Arena& arena) {
  std::optional<std::string> bytes;
  if (value.is(Type::kBinary) && value.as_binary().subtype == conversion.subtype) {
    return value;
  }
  if (value.is_string()) {
    bytes = text_to_bytes(std::string(value.as_string()), conversion);
  } else if (value.is_integer() || value.is(Type::kDouble)) {
    std::string payload(value.encoded_size(), '\0');
    value.encode(payload.data());
    bytes = in_byte_order(payload, conversion);
  }
  return bytes ? Value::binary({conversion.subtype, *bytes}, arena) : Value();
}

std::string number_to_text(Value number) {
  if (number.is_integer()) {
    return std::to_string(number.as_integer());
  }
  if (number.is(Type::kDouble) && std::isfinite(number.as_double())) {
    return fmt::format("{}", number.as_double());
  }
  return number.is_nan() ? "NaN" : to_decimal(number).to_string();
}

std::optional<std::string> number_to_digits(Value number, int base) {
  const std::optional<int64_t> whole = number.to_exact_integer();
  std::array<char, 65> digits{};
  char* const end = std::to_chars(digits.begin(), digits.end(), whole.value_or(0), base).ptr;
  return whole ? std::optional(absl::AsciiStrToUpper(std::string(digits.data(), end)))
               : std::nullopt;
}

std::string container_to_text(Value container);

std::optional<std::string> to_text(Value value, const Conversion& conversion) {
  if (value.is_number()) {
    return conversion.base == 0 ? number_to_text(value) : number_to_digits(value, conversion.base);
  }
  switch (value.type()) {
    case Type::kString:
    case Type::kSymbol:
    case Type::kCode:
      return std::string(value.as_string());
    case Type::kBool:
      return value.as_bool() ? "true" : "false";
    case Type::kDate:
      return format_date(kIsoDateFormat, TimeZone().local(value.as_date()));
    case Type::kObjectId:
      return value.as_object_id().to_hex();
    case Type::kBinary:
      return binary_to_text(value.as_binary(), conversion.format);
    case Type::kTimestamp:
      return fmt::format("Timestamp({}, {})", value.as_timestamp() >> 32,
                         value.as_timestamp() & UINT32_MAX);
    case Type::kRegex:
      return fmt::format("/{}/{}", value.as_regex().pattern, value.as_regex().options);
    case Type::kMinKey:
      return "MinKey";
    case Type::kMaxKey:
      return "MaxKey";
    case Type::kDocument:
    case Type::kArray:
      return container_to_text(value);
    default:
      return std::nullopt;
  }
}

/// Plain JSON, in which whatever JSON has no type for is a string.
std::string container_to_text(Value container) {
  std::string json(container.is_array() ? "[" : "{");
  for (const auto& [name, value] : container.as_view()) {
    json += json.size() > 1 ? "," : "";
    json += container.is_array() ? "" : bson::to_json(name) + ':';
    const std::string text =
        to_text(value, {.target = Type::kString, .format = "auto"}).value_or("null");
    const bool is_bare = value.is_nullish() || value.is_bool() || value.is_document() ||
                         value.is_array() || (value.is_number() && std::isdigit(text.back()) != 0);
    json += is_bare ? text : bson::to_json(text);
  }
  return json + (container.is_array() ? ']' : '}');
}

Value to_container(Value value, Type target, Arena& arena) {
  if (!value.is_string()) {
    return {};
  }
  try {
    const bson::Document wrapped = bson::from_json(fmt::format("{{\"\":{}}}", value.as_string()));
    const Value parsed = wrapped.view().front().value;
    return parsed.is(target) && wrapped.view().count() == 1 ? parsed.copy_to(arena) : Value();
  } catch (const Error&) {
    return {};
  }
}

Value try_to_convert(Value value, const Conversion& conversion, Arena& arena) {
  switch (conversion.target) {
    case Type::kBool:
      return value.is_truthy();
    case Type::kInt32:
      return to_int(value, conversion);
    case Type::kInt64:
      return or_missing(to_whole_number(value, conversion));
    case Type::kDouble:
      return to_double(value, conversion);
    case Type::kDecimal:
      return to_decimal_number(value, conversion, arena);
    case Type::kDate:
      return to_date(value);
    case Type::kObjectId:
      return to_object_id(value, arena);
    case Type::kBinary:
      return to_binary(value, conversion, arena);
    case Type::kString:
      return value.is_string() ? value : or_missing(to_text(value, conversion)).copy_to(arena);
    case Type::kDocument:
    case Type::kArray:
      return to_container(value, conversion.target, arena);
    default:
      return {};
  }
}

}  // namespace

Value convert(Value value, const Conversion& conversion, Arena& arena) {
  const Value result = try_to_convert(value, conversion, arena);
  if (result.is_missing()) {
    fail(Code::kConversionFailure,
         "cannot convert {} from {} to {}; $convert can give an onError value",
         bson::to_display(value), type_name(value.type()), type_name(conversion.target));
  }
  return result;
}

}  // namespace sheaf::expr
