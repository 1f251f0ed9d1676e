#include <cmath>

#include "base/error.h"
#include "bson/view.h"

namespace sheaf::bson {

size_t rare_payload_size(Type type, const char* payload) {
  if (type != Type::kRegex) {
    return 0;
  }
  const size_t pattern = std::strlen(payload) + 1;
  return pattern + std::strlen(payload + pattern) + 1;
}

Value Value::decode_rare(Type type, const char* payload) {
  if (type == Type::kBool) {
    return {*payload != 0};
  }
  if (type == Type::kTimestamp) {
    return {type, load<int64_t>(payload)};
  }
  const size_t size = payload_size(type, payload);
  if (has_text_payload(type)) {
    return {type, {payload + 4, size - 5}};
  }
  return size == 0 ? Value(type, 0) : Value(type, {payload, size});
}

Value Value::binary(Binary binary, Arena& arena) {
  const size_t size = binary.bytes.size();
  char* payload = arena.allocate(size + 5);
  store(payload, static_cast<uint32_t>(size));
  payload[4] = static_cast<char>(binary.subtype);
  binary.bytes.copy(payload + 5, size);
  return {Type::kBinary, {payload, size + 5}};
}

Value Value::regex(Regex regex, Arena& arena) {
  if (regex.pattern.contains('\0') || regex.options.contains('\0')) {
    fail(Code::kBadValue, "a regular expression cannot hold a null byte; write it as \\x00");
  }
  return {Type::kRegex,
          arena.copy(fmt::format("{1}{0}{2}{0}", '\0', regex.pattern, regex.options))};
}

Regex Value::as_regex() const {
  const std::string_view pattern = data_;
  return {pattern, data_ + pattern.size() + 1};
}

std::pair<std::string_view, View> Value::as_code_with_scope() const {
  const std::string_view code = decode(Type::kString, data_ + 4).as_string();
  return {code, View(code.data() + code.size() + 1)};
}

std::pair<std::string_view, ObjectId> Value::as_db_pointer() const {
  const std::string_view collection = decode(Type::kString, data_).as_string();
  return {collection, {load<std::array<char, 12>>(collection.data() + collection.size() + 1)}};
}

bool Value::is_nan() const {
  return is(Type::kDouble) ? std::isnan(as_double()) : is(Type::kDecimal) && as_decimal().is_nan();
}

double Value::to_double() const {
  if (is_integer()) {
    return static_cast<double>(word_);
  }
  return is(Type::kDouble) ? as_double() : as_decimal().to_double();
}

std::optional<int64_t> Value::to_exact_integer() const {
  if (is_integer()) {
    return word_;
  }
  if (is(Type::kDecimal)) {
    return as_decimal().to_exact_integer();
  }
  if (!is(Type::kDouble)) {
    return std::nullopt;
  }
  const double number = as_double();
  const bool fits = number >= -0x1p63 && number < 0x1p63 && std::trunc(number) == number;
  return fits ? std::optional(static_cast<int64_t>(number)) : std::nullopt;
}

bool Value::is_truthy() const {
  if (is_bool() || is_integer()) {
    return word_ != 0;
  }
  if (is(Type::kDouble)) {
    return as_double() != 0;
  }
  return is(Type::kDecimal) ? !as_decimal().is_zero() : !is_nullish();
}

size_t View::count() const {
  size_t fields = 0;
  for (Iterator field = begin(); field != end(); ++field) {
    ++fields;
  }
  return fields;
}

Value View::at(size_t position) const {
  for (Iterator field = begin(); field != end(); ++field) {
    if (position-- == 0) {
      return (*field).value;
    }
  }
  return {};
}

}  // namespace sheaf::bson
