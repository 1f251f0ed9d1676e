#include <absl/strings/escaping.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>

#include "base/table.h"
#include "bson/builder.h"
#include "bson/iso_date.h"
#include "bson/json.h"

namespace sheaf::bson {
namespace {

using JsonElement = simdjson::dom::element;
using JsonObject = simdjson::dom::object;
using JsonType = simdjson::dom::element_type;

static_assert(JsonReader::kPadding >= simdjson::SIMDJSON_PADDING);

std::optional<std::string_view> string_in(JsonObject object, std::string_view name) {
  std::string_view text;
  return object[name].get(text) == simdjson::SUCCESS ? std::optional(text) : std::nullopt;
}

std::optional<int64_t> integer_in(JsonObject object, std::string_view name) {
  int64_t number = 0;
  return object[name].get(number) == simdjson::SUCCESS ? std::optional(number) : std::nullopt;
}

std::optional<JsonObject> object_in(JsonObject object, std::string_view name, size_t fields) {
  JsonObject inner;
  const bool found = object[name].get(inner) == simdjson::SUCCESS && inner.size() == fields;
  return found ? std::optional(inner) : std::nullopt;
}

template <typename Number, typename... Base>
std::optional<Number> number_from(std::optional<std::string_view> text, Base... base) {
  if (!text) {
    return std::nullopt;
  }
  Number number{};
  const auto [end, error] = std::from_chars(text->begin(), text->end(), number, base...);
  return error == std::errc() && end == text->end() ? std::optional(number) : std::nullopt;
}

// Each `unwrap_` function reads one Extended JSON wrapper, and gives missing if it is malformed.

template <typename Number>
Value unwrap_number(JsonObject wrapper, Arena& /*arena*/) {
  const auto number = number_from<Number>(string_in(wrapper, wrapper.begin().key()));
  return number ? Value(*number) : Value();
}

template <Type kType>
Value unwrap_text(JsonObject wrapper, Arena& /*arena*/) {
  const auto text = string_in(wrapper, wrapper.begin().key());
  return text ? Value::borrow(kType, *text) : Value();
}

Value unwrap_decimal(JsonObject wrapper, Arena& arena) {
  const auto number = Decimal::parse(string_in(wrapper, "$numberDecimal").value_or(""));
  return number ? Value(*number).copy_to(arena) : Value();
}

Value unwrap_object_id(JsonObject wrapper, Arena& arena) {
  const auto id = ObjectId::from_hex(string_in(wrapper, "$oid").value_or(""));
  return id ? Value(*id).copy_to(arena) : Value();
}

Value unwrap_date(JsonObject wrapper, Arena& /*arena*/) {
  std::optional<int64_t> milliseconds;
  if (const auto text = string_in(wrapper, "$date")) {
    milliseconds = parse_iso_date(*text);
  } else if (const auto inner = object_in(wrapper, "$date", 1)) {
    milliseconds = number_from<int64_t>(string_in(*inner, "$numberLong"));
  } else {
    milliseconds = integer_in(wrapper, "$date");
  }
  return milliseconds ? Value::date(*milliseconds) : Value();
}

Value binary_from(std::optional<std::string_view> base64, std::optional<std::string_view> hex,
                  Arena& arena) {
  constexpr uint8_t kSubtypeWithLength = 2;
  const auto subtype = number_from<uint8_t>(hex, 16);
  std::string bytes;
  if (!base64 || !subtype || !absl::Base64Unescape({base64->data(), base64->size()}, &bytes)) {
    return {};
  }
  if (*subtype == kSubtypeWithLength) {
    bytes.insert(0, 4, '\0');
    store(bytes.data(), static_cast<uint32_t>(bytes.size() - 4));
  }
  return Value::binary({*subtype, bytes}, arena);
}

Value unwrap_binary(JsonObject wrapper, Arena& arena) {
  if (wrapper.size() == 2) {
    return binary_from(string_in(wrapper, "$binary"), string_in(wrapper, "$type"), arena);
  }
  const auto inner = object_in(wrapper, "$binary", 2);
  return inner ? binary_from(string_in(*inner, "base64"), string_in(*inner, "subType"), arena)
               : Value();
}

Value unwrap_uuid(JsonObject wrapper, Arena& arena) {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  std::string text(string_in(wrapper, "$uuid").value_or(""));
  if (!std::ranges::equal(text, kShape, [](uint8_t found, char expected) {
        return expected == '-' ? found == '-' : std::isxdigit(found) != 0;
      })) {
    return {};
  }
  std::erase(text, '-');
  return Value::binary({4, absl::HexStringToBytes(text)}, arena);
}

Value unwrap_regex(JsonObject wrapper, Arena& arena) {
  const auto inner = object_in(wrapper, "$regularExpression", 2);
  if (!inner || !string_in(*inner, "pattern") || !string_in(*inner, "options")) {
    return {};
  }
  std::string options(*string_in(*inner, "options"));
  if (std::ranges::any_of(options, [](uint8_t letter) { return letter >= 0x80; })) {
    return {};
  }
  std::ranges::sort(options);
  return Value::regex({*string_in(*inner, "pattern"), options}, arena);
}

Value unwrap_timestamp(JsonObject wrapper, Arena& /*arena*/) {
  const auto inner = object_in(wrapper, "$timestamp", 2);
  const uint64_t seconds = inner ? integer_in(*inner, "t").value_or(-1) : -1;
  const uint64_t increment = inner ? integer_in(*inner, "i").value_or(-1) : -1;
  return (seconds | increment) <= UINT32_MAX ? Value::timestamp(seconds << 32 | increment)
                                             : Value();
}

void append_string_payload(std::string& payload, std::string_view text) {
  append_little_endian(payload, static_cast<uint32_t>(text.size() + 1));
  payload.append(text).push_back('\0');
}

Value unwrap_db_pointer(JsonObject wrapper, Arena& arena) {
  const auto inner = object_in(wrapper, "$dbPointer", 2);
  const auto id_wrapper = inner ? object_in(*inner, "$id", 1) : std::nullopt;
  const Value id = id_wrapper ? unwrap_object_id(*id_wrapper, arena) : Value();
  if (id.is_missing() || !string_in(*inner, "$ref")) {
    return {};
  }
  std::string payload;
  append_string_payload(payload, *string_in(*inner, "$ref"));
  return Value::borrow(Type::kDbPointer, arena.copy(payload.append(id.bytes())));
}

Value unwrap_min_key(JsonObject wrapper, Arena& /*arena*/) {
  return integer_in(wrapper, "$minKey") == 1 ? Value::min_key() : Value();
}

Value unwrap_max_key(JsonObject wrapper, Arena& /*arena*/) {
  return integer_in(wrapper, "$maxKey") == 1 ? Value::max_key() : Value();
}

Value unwrap_undefined(JsonObject wrapper, Arena& /*arena*/) {
  bool truth = false;
  const bool valid = wrapper["$undefined"].get(truth) == simdjson::SUCCESS && truth;
  return valid ? Value::undefined() : Value();
}

struct Wrapper {
  std::string_view name;
  Value (*unwrap)(JsonObject, Arena&);
  /// A well-formed content, for the message about a malformed one.
  std::string_view example;
  size_t most_fields = 1;
};

constexpr Wrapper kWrappers[] = {
    {"$oid", unwrap_object_id, R"("<24 hexadecimal digits>")"},
    {"$date", unwrap_date, R"("2020-01-02T03:04:05Z")"},
    {"$numberInt", unwrap_number<int32_t>, R"("<32-bit integer>")"},
    {"$numberLong", unwrap_number<int64_t>, R"("<64-bit integer>")"},
    {"$numberDouble", unwrap_number<double>, R"("1.5")"},
    {"$numberDecimal", unwrap_decimal, R"("<up to 34 digits>")"},
    {"$binary", unwrap_binary, R"({"base64": "AQI=", "subType": "00"})", 2},
    {"$uuid", unwrap_uuid, R"("00112233-4455-6677-8899-aabbccddeeff")"},
    {"$regularExpression", unwrap_regex, R"({"pattern": "^a", "options": "i"})"},
    {"$timestamp", unwrap_timestamp, R"({"t": 1, "i": 2})"},
    {"$code", unwrap_text<Type::kCode>, R"("<text>")"},
    {"$symbol", unwrap_text<Type::kSymbol>, R"("<text>")"},
    {"$dbPointer", unwrap_db_pointer, R"({"$ref": "<name>", "$id": {"$oid": "<digits>"}})"},
    {"$minKey", unwrap_min_key, "1"},
    {"$maxKey", unwrap_max_key, "1"},
    {"$undefined", unwrap_undefined, "true"},
};
static_assert(names_are_unique(kWrappers));

/// Gives a fraction to every integer that simdjson refuses for its size, so that it is a double.
std::string with_long_integers_as_doubles(std::string_view text) {
  std::string widened;
  bool in_string = false;
  for (size_t position = 0; position < text.size();) {
    const char first = text[position];
    size_t length = in_string && first == '\\' ? 2 : 1;
    in_string ^= first == '"';
    bool too_long = false;
    if (!in_string && (first == '-' || (first >= '0' && first <= '9'))) {
      const std::string_view token =
          text.substr(position, text.find_first_not_of("+-.0123456789eE", position) - position);
      length = token.size();
      too_long = token.find_first_of(".eE") == std::string_view::npos && length > 18 &&
                 !number_from<int64_t>(token);
    }
    widened.append(text.substr(position, length)).append(too_long ? ".0" : "");
    position += length;
  }
  return widened;
}

}  // namespace

class JsonReader::Converter {
 public:
  explicit Converter(int max_depth) : max_depth_(max_depth) {}

  View read(std::string_view text, bool padded) {
    JsonElement root;
    simdjson::error_code error = parser_.parse(text.data(), text.size(), !padded).get(root);
    if (error == simdjson::NUMBER_ERROR) {
      const std::string widened = with_long_integers_as_doubles(text);
      error = parser_.parse(widened.data(), widened.size()).get(root);
    }
    check_depth(error == simdjson::DEPTH_ERROR ? INT32_MAX : 1);
    if (error != simdjson::SUCCESS) {
      fail(Code::kFailedToParse, "invalid JSON: {}", simdjson::error_message(error));
    }
    if (!root.is_object()) {
      fail(Code::kFailedToParse, "expected a JSON object, in braces");
    }
    document_.clear();
    append_fields(document_, root.get_object().value_unsafe(), 1);
    return document_.view();
  }

 private:
  void check_depth(int depth) const {
    if (depth > max_depth_) [[unlikely]] {
      fail(Code::kOverflow, "a document may be nested at most {} levels deep", max_depth_);
    }
  }

  void append_fields(Builder& builder, JsonObject object, int depth) {
    check_depth(depth);
    for (const auto [name, element] : object) {
      if (name.contains('\0')) [[unlikely]] {
        fail(Code::kFailedToParse, "a field name cannot hold a null character");
      }
      if (const Value value = leaf(element, depth); value.is_present()) {
        builder.append(name, value);
      } else {
        fill(element.is_array() ? builder.open_array(name) : builder.open_document(name), element,
             depth + 1);
      }
    }
  }

  void append_items(Builder& builder, simdjson::dom::array array, int depth) {
    check_depth(depth);
    for (const JsonElement element : array) {
      if (const Value value = leaf(element, depth); value.is_present()) {
        builder.push(value);
      } else {
        fill(element.is_array() ? builder.push_array() : builder.push_document(), element,
             depth + 1);
      }
    }
  }

  /// Writes the content of the container that `builder` has just opened, and closes it.
  void fill(Builder& builder, JsonElement container, int depth) {
    if (container.is_array()) {
      append_items(builder, container.get_array().value_unsafe(), depth);
    } else {
      append_fields(builder, container.get_object().value_unsafe(), depth);
    }
    builder.close();
  }

  /// The value of a scalar or a wrapper, valid until the next one; missing for a container.
  [[gnu::always_inline]] Value leaf(JsonElement element, int depth) {
    switch (element.type()) {
      case JsonType::STRING:
        return element.get_string().value_unsafe();
      case JsonType::INT64:
        return Value::integer(element.get_int64().value_unsafe());
      case JsonType::UINT64:
      case JsonType::DOUBLE:
        return element.get_double().value_unsafe();
      case JsonType::BOOL:
        return element.get_bool().value_unsafe();
      case JsonType::NULL_VALUE:
        return Value::null();
      case JsonType::OBJECT:
        return unwrap(element.get_object().value_unsafe(), depth);
      default:
        return {};
    }
  }

  Value unwrap(JsonObject object, int depth) {
    if (object.size() == 0 || !object.begin().key().starts_with('$')) {
      return {};
    }
    wrapped_bytes_.clear();
    JsonObject scope;
    if (object.size() == 2 && object["$scope"].get(scope) == simdjson::SUCCESS &&
        string_in(object, "$code")) {
      return code_with_scope(*string_in(object, "$code"), scope, depth);
    }
    const Wrapper* wrapper = find_by_name(kWrappers, object.begin().key());
    if (wrapper == nullptr) {
      return {};
    }
    const Value value =
        object.size() <= wrapper->most_fields ? wrapper->unwrap(object, wrapped_bytes_) : Value();
    if (value.is_missing()) {
      fail(Code::kFailedToParse, R"(invalid {0} value {1:.80}: write it as {{"{0}": {2}}})",
           wrapper->name, simdjson::minify(object), wrapper->example);
    }
    return value;
  }

  Value code_with_scope(std::string_view code, JsonObject scope, int depth) {
    Builder variables;
    append_fields(variables, scope, depth + 1);
    std::string payload(4, '\0');
    append_string_payload(payload, code);
    payload.append(variables.view().bytes());
    store(payload.data(), static_cast<uint32_t>(payload.size()));
    return Value::borrow(Type::kCodeWithScope, wrapped_bytes_.copy(payload));
  }

  int max_depth_;
  simdjson::dom::parser parser_;
  Builder document_;
  Arena wrapped_bytes_;
};

JsonReader::JsonReader(int max_depth) : converter_(std::make_unique<Converter>(max_depth)) {}

JsonReader::~JsonReader() = default;

View JsonReader::read(std::string_view text) {
  return converter_->read(text, false);
}

View JsonReader::read_padded(std::string_view text) {
  return converter_->read(text, true);
}

Document from_json(std::string_view text) {
  return Document(JsonReader().read(text));
}

}  // namespace sheaf::bson
