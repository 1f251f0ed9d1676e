#include "sheaf/document.h"

#include <utility>

#include "api/value_access.h"
#include "bson/builder.h"
#include "bson/json.h"
#include "bson/validate.h"

namespace sheaf {
namespace {

using FieldIterator = bson::View::Iterator;

void require_kind(bool fits, bson::Value value, std::string_view wanted) {
  if (!fits) {
    throw Failure(
        std::to_underlying(Code::kTypeMismatch),
        fmt::format("expected {}, but the value is {}", wanted, bson::type_name(value.type())));
  }
}

bson::View fields_of(bson::Value value) {
  return value.is_document() || value.is_array() ? value.as_view() : bson::View();
}

/// What a program gives may be too deep or not UTF-8, and everything past this point trusts it.
Document checked(bson::Builder& builder) {
  return ValueAccess::own(bson::validate(builder.view().bytes()));
}

}  // namespace

Value::Value() {
  ValueAccess::put(*this, bson::Value());
}

Value::Value(std::nullptr_t) : Value(published(bson::Value::null())) {}
Value::Value(int32_t number) : Value(published(number)) {}
Value::Value(int64_t number) : Value(published(number)) {}
Value::Value(double number) : Value(published(number)) {}
Value::Value(Date date) : Value(published(bson::Value::date(date.time_since_epoch().count()))) {}

Value::Value(std::string_view text) : Value(published(text)) {
  if (text.size() > limits::kIntermediateBytes) {
    throw Failure(std::to_underlying(Code::kBSONObjectTooLarge),
                  "the text is too long for a document");
  }
}

Value Value::boolean(bool truth) {
  return published(truth);
}

bool Value::exists() const {
  return internal(*this).is_present();
}

std::string_view Value::type() const {
  return bson::type_name(internal(*this).type());
}

bool Value::as_bool() const {
  const bson::Value value = internal(*this);
  require_kind(value.is_bool(), value, "a bool");
  return value.as_bool();
}

int64_t Value::as_integer() const {
  const bson::Value value = internal(*this);
  const std::optional<int64_t> integer = value.to_exact_integer();
  require_kind(integer.has_value(), value, "a whole number");
  return *integer;
}

double Value::as_double() const {
  const bson::Value value = internal(*this);
  require_kind(value.is_number(), value, "a number");
  return value.to_double();
}

Date Value::as_date() const {
  const bson::Value value = internal(*this);
  require_kind(value.is_date(), value, "a date");
  return Date(std::chrono::milliseconds(value.as_date()));
}

std::string_view Value::as_string() const {
  const bson::Value value = internal(*this);
  require_kind(value.is_string(), value, "a string");
  return value.as_string();
}

std::string_view Value::as_bson() const {
  const bson::Value value = internal(*this);
  require_kind(value.is_document() || value.is_array(), value, "a document or an array");
  return value.bytes();
}

Value Value::operator[](std::string_view name) const {
  return published(fields_of(internal(*this))[name]);
}

Value::Iterator Value::begin() const {
  Iterator first;
  ValueAccess::put(first, fields_of(internal(*this)).begin());
  return first;
}

std::string Value::to_json() const {
  return bson::to_json(internal(*this), bson::JsonStyle::kLossless);
}

Field Value::Iterator::operator*() const {
  const bson::Field field = *ValueAccess::get<FieldIterator>(*this);
  return {field.name, published(field.value)};
}

Value::Iterator& Value::Iterator::operator++() {
  ValueAccess::put(*this, ++ValueAccess::get<FieldIterator>(*this));
  return *this;
}

bool Value::Iterator::operator==(std::default_sentinel_t end) const {
  return ValueAccess::get<FieldIterator>(*this) == end;
}

Document::Document(std::span<const Field> fields) {
  *this = with_public_errors([&] {
    bson::Builder builder;
    for (const auto& [name, value] : fields) {
      if (name.contains('\0')) {
        fail(Code::kBadValue, "a field's name cannot hold a null byte");
      }
      builder.append(name, internal(value));
    }
    return checked(builder);
  });
}

Document Document::from_json(std::string_view extended_json) {
  return with_public_errors([&] { return ValueAccess::own(bson::from_json(extended_json)); });
}

Document Document::from_bson(std::string_view bytes) {
  return with_public_errors([&] { return ValueAccess::own(bson::validate(bytes)); });
}

Document::operator Value() const {
  return published(bytes_.empty() ? bson::View() : bson::View(bytes_.data()));
}

Array::Array(std::span<const Value> items)
    : items_(with_public_errors([&] {
        bson::Builder builder;
        for (const Value& item : items) {
          builder.push(internal(item));
        }
        return checked(builder);
      })) {}

Array::operator Value() const {
  return published(bson::Value::array(view_of(items_)));
}

}  // namespace sheaf
