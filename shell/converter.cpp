#include "shell/converter.h"

#include <cmath>
#include <limits>

#include "base/limits.h"

namespace sheaf::shell {
namespace {

using bson::Type;

constexpr size_t kRememberedNames = 4096;

bool fits_int32(double number) {
  return number == std::trunc(number) && number >= std::numeric_limits<int32_t>::min() &&
         number <= std::numeric_limits<int32_t>::max() && (number != 0 || !std::signbit(number));
}

/// JavaScript lists such properties first, whatever order they were set in.
bool may_be_reordered(std::string_view name) {
  return !name.empty() && name.front() >= '0' && name.front() <= '9';
}

std::string without_null_byte(std::string text, std::string_view what) {
  if (text.contains('\0')) {
    fail(Code::kBadValue, "{} cannot hold a null byte", what);
  }
  return text;
}

std::string encoded(bson::Value value) {
  std::string payload(value.encoded_size(), '\0');
  value.encode(payload.data());
  return payload;
}

template <typename Parsed>
Parsed parsed(const std::optional<Parsed>& value, Type type) {
  if (!value) {
    fail(Code::kBadValue, "a value of type {} is malformed", bson::type_name(type));
  }
  return *value;
}

}  // namespace

Converter::Converter(js::Runtime& runtime, js::Value marshal)
    : runtime_(runtime),
      assemble_(runtime.root(runtime.get(marshal, "assemble"))),
      take_apart_(runtime.root(runtime.get(marshal, "takeApart"))),
      remember_layout_(runtime.root(runtime.get(marshal, "rememberLayout"))) {}

js::Value Converter::to_script(bson::Value value) {
  const Type type = value.type();
  switch (type) {
    case Type::kMissing:
    case Type::kNull:
      return runtime_.null();
    case Type::kBool:
      return runtime_.boolean(value.as_bool());
    case Type::kInt32:
    case Type::kDouble:
      return runtime_.number(value.to_double());
    case Type::kString:
      return runtime_.string(value.as_string());
    case Type::kDocument:
    case Type::kArray:
      return container_to_script(value.as_view(), value.is_array());
    case Type::kObjectId:
      return assemble(type, runtime_.string(value.as_object_id().to_hex()));
    case Type::kInt64:
    case Type::kDate:
    case Type::kTimestamp:
      return assemble(type, runtime_.string(std::to_string(value.as_integer())));
    case Type::kDecimal:
      return assemble(type, runtime_.string(value.as_decimal().to_string()));
    case Type::kBinary:
      return assemble(type, runtime_.bytes(value.as_binary().bytes),
                      runtime_.number(value.as_binary().subtype));
    case Type::kRegex:
      return assemble(type, runtime_.string(value.as_regex().pattern),
                      runtime_.string(value.as_regex().options));
    case Type::kCode:
    case Type::kSymbol:
      return assemble(type, runtime_.string(value.as_string()));
    case Type::kCodeWithScope:
      return assemble(type, runtime_.string(value.as_code_with_scope().first),
                      to_script(value.as_code_with_scope().second));
    case Type::kDbPointer:
      return assemble(type, runtime_.string(value.as_db_pointer().first),
                      runtime_.string(value.as_db_pointer().second.to_hex()));
    default:
      return assemble(type, runtime_.undefined());
  }
}

js::Value Converter::assemble(Type type, js::Value first, js::Value second) {
  return runtime_.call(assemble_.get(), {runtime_.number(static_cast<int>(type)), first,
                                         second != nullptr ? second : runtime_.undefined()});
}

js::Value Converter::container_to_script(bson::View container, bool is_array) {
  const js::Value object = is_array ? runtime_.array() : runtime_.object();
  js::Value whole_doubles = nullptr;
  size_t whole_double_count = 0;
  bool reordered = false;
  size_t index = 0;
  for (const auto [name, value] : container) {
    if (is_array) {
      runtime_.set_at(object, index++, to_script(value));
    } else {
      define(object, name, to_script(value));
      reordered = reordered || may_be_reordered(name);
    }
    if (value.is(Type::kDouble) && fits_int32(value.as_double())) {
      whole_doubles = whole_doubles != nullptr ? whole_doubles : runtime_.array();
      runtime_.set_at(whole_doubles, whole_double_count++, runtime_.string(name));
    }
  }
  if (whole_doubles != nullptr || reordered) {
    runtime_.call(remember_layout_.get(),
                  {object, whole_doubles != nullptr ? whole_doubles : runtime_.undefined(),
                   reordered ? names_of(container) : runtime_.undefined()});
  }
  return container.front().name == "$ref" ? assemble(Type::kDocument, object) : object;
}

js::Value Converter::names_of(bson::View document) {
  const js::Value names = runtime_.array();
  size_t index = 0;
  for (const bson::Field field : document) {
    runtime_.set_at(names, index++, runtime_.string(field.name));
  }
  return names;
}

void Converter::define(js::Value object, std::string_view name, js::Value value) {
  if (names_.size() >= kRememberedNames) {
    names_.clear();
  }
  const js::String& key = names_.try_emplace(std::string(name), name).first->second;
  if (name != "__proto__") [[likely]] {
    runtime_.set(object, key, value);
    return;
  }
  // An object without a prototype lacks the setter that would take this field for one.
  JSObjectRef target = JSValueToObject(runtime_.context(), object, nullptr);
  const js::Value prototype = JSObjectGetPrototype(runtime_.context(), target);
  JSObjectSetPrototype(runtime_.context(), target, runtime_.null());
  runtime_.set(object, key, value);
  JSObjectSetPrototype(runtime_.context(), target, prototype);
}

void Converter::append_fields(bson::Builder& builder, js::Value document) {
  const js::Value parts = runtime_.call(take_apart_.get(), {document});
  if (runtime_.to_number(runtime_.at(parts, 0)) != static_cast<int>(Type::kDocument)) {
    fail(Code::kTypeMismatch, "expected a document");
  }
  append_pairs(builder, runtime_.at(parts, 1), 1);
}

void Converter::append_pairs(bson::Builder& builder, js::Value pairs, int depth) {
  const size_t length = runtime_.length(pairs);
  for (size_t index = 0; index < length; index += 2) {
    append(builder, without_null_byte(runtime_.to_text(runtime_.at(pairs, index)), "a field name"),
           runtime_.at(pairs, index + 1), depth);
  }
}

void Converter::append(bson::Builder& builder, std::string_view name, js::Value value, int depth) {
  switch (JSValueGetType(runtime_.context(), value)) {
    case kJSTypeUndefined:
    case kJSTypeNull:
      builder.append(name, bson::Value::null());
      break;
    case kJSTypeBoolean:
      builder.append(name, runtime_.to_boolean(value));
      break;
    case kJSTypeNumber: {
      const double number = runtime_.to_number(value);
      builder.append(name, fits_int32(number) ? bson::Value(static_cast<int32_t>(number)) : number);
      break;
    }
    case kJSTypeString:
      builder.append(name, runtime_.to_text(value));
      break;
    default:
      append_object(builder, name, value, depth + 1);
  }
}

void Converter::append_object(bson::Builder& builder, std::string_view name, js::Value object,
                              int depth) {
  if (depth > limits::kCommandDepth) {
    fail(Code::kOverflow, "a document contains itself, or has more than {} levels",
         limits::kDocumentDepth);
  }
  const js::Value parts = runtime_.call(take_apart_.get(), {object});
  const auto type = static_cast<Type>(runtime_.to_number(runtime_.at(parts, 0)));
  const js::Value first = runtime_.at(parts, 1);
  if (type == Type::kDocument) {
    append_pairs(builder.open_document(name), first, depth);
    builder.close();
  } else if (type == Type::kArray) {
    builder.open_array(name);
    const size_t length = runtime_.length(first);
    for (size_t index = 0; index < length; ++index) {
      append(builder, std::to_string(index), runtime_.at(first, index), depth);
    }
    builder.close();
  } else {
    const std::string payload = payload_of(type, first, runtime_.at(parts, 2), depth);
    builder.append(name, bson::Value::decode(type, payload.data()));
  }
}

std::string Converter::payload_of(Type type, js::Value first, js::Value second, int depth) {
  Arena arena;
  const auto object_id = [&](js::Value digits) {
    return encoded(parsed(bson::ObjectId::from_hex(runtime_.to_text(digits)), type));
  };
  switch (type) {
    case Type::kObjectId:
      return object_id(first);
    case Type::kInt32:
      return encoded(static_cast<int32_t>(runtime_.to_number(first)));
    case Type::kDouble:
      return encoded(runtime_.to_number(first));
    case Type::kInt64:
    case Type::kDate:
    case Type::kTimestamp:
      return encoded(int64_t{std::stoll(runtime_.to_text(first))});
    case Type::kDecimal:
      return encoded(parsed(bson::Decimal::parse(runtime_.to_text(first)), type));
    case Type::kBinary: {
      const auto subtype = static_cast<uint8_t>(runtime_.to_number(second));
      return encoded(bson::Value::binary({subtype, runtime_.to_bytes(first)}, arena));
    }
    case Type::kRegex:
      return encoded(bson::Value::regex({without_null_byte(runtime_.to_text(first), "a pattern"),
                                         without_null_byte(runtime_.to_text(second), "a flag")},
                                        arena));
    case Type::kCode:
    case Type::kSymbol:
      return encoded(runtime_.to_text(first));
    case Type::kCodeWithScope: {
      bson::Builder scope;
      append_pairs(scope, second, depth);
      const std::string rest = encoded(runtime_.to_text(first)) + encoded(scope.view());
      return encoded(static_cast<int32_t>(sizeof(int32_t) + rest.size())) + rest;
    }
    case Type::kDbPointer:
      return encoded(runtime_.to_text(first)) + object_id(second);
    default:
      return {};
  }
}

}  // namespace sheaf::shell
