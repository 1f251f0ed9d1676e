#include "bson/options.h"

#include <algorithm>

#include "base/error.h"

namespace sheaf::bson {

Options Options::of(Value value, std::string_view owner) {
  if (!value.is_document()) {
    fail(Code::kFailedToParse, "{} takes an object, not a value of type {}", owner,
         type_name(value.type()));
  }
  return {value.as_view(), owner};
}

const Options& Options::allow(std::initializer_list<std::string_view> names,
                              std::span<const std::string_view> more_names) const {
  for (const auto& [name, value] : document_) {
    if (!std::ranges::contains(names, name) && !std::ranges::contains(more_names, name)) {
      fail(Code::kIDLUnknownField, "BSON field '{}.{}' is an unknown field.", owner_, name);
    }
  }
  return *this;
}

Value Options::typed(std::string_view name, Type type) const {
  const Value value = document_[name];
  if (!value.is_nullish() && value.rank() != rank_of(type)) {
    fail(Code::kTypeMismatch, "BSON field '{}.{}' is the wrong type '{}', expected type '{}'",
         owner_, name, type_name(value.type()), type_name(type));
  }
  return value;
}

void Options::require(bool present, std::string_view name) const {
  if (!present) {
    fail(Code::kIDLFailedToParse, "BSON field '{}.{}' is missing but a required field", owner_,
         name);
  }
}

bool Options::flag(std::string_view name, bool otherwise) const {
  const Value value = document_[name];
  if (value.is_nullish()) {
    return otherwise;
  }
  return (value.is_number() ? value : typed(name, Type::kBool)).is_truthy();
}

std::optional<int64_t> Options::integer(std::string_view name) const {
  const Value value = typed(name, Type::kInt64);
  if (value.is_nullish()) {
    return std::nullopt;
  }
  if (value.is_integer()) {
    return value.as_integer();
  }
  constexpr double kLargest = 0x1.fffffffffffffp62;
  return value.is_nan() ? 0
                        : static_cast<int64_t>(std::clamp(value.to_double(), -kLargest, kLargest));
}

std::optional<int64_t> Options::count(std::string_view name) const {
  const std::optional<int64_t> number = integer(name);
  if (number && *number < 0) {
    fail(Code::kBadValue, "BSON field '{}' value must be >= 0, actual value '{}'", name, *number);
  }
  return number;
}

std::optional<double> Options::number(std::string_view name) const {
  const Value value = typed(name, Type::kDouble);
  return value.is_nullish() ? std::nullopt : std::optional(value.to_double());
}

std::optional<std::string_view> Options::string(std::string_view name) const {
  const Value value = typed(name, Type::kString);
  return value.is_nullish() ? std::nullopt : std::optional(value.as_string());
}

std::optional<View> Options::document(std::string_view name) const {
  const Value value = typed(name, Type::kDocument);
  return value.is_nullish() ? std::nullopt : std::optional(value.as_view());
}

std::optional<View> Options::array(std::string_view name) const {
  const Value value = typed(name, Type::kArray);
  return value.is_nullish() ? std::nullopt : std::optional(value.as_view());
}

Value Options::required(std::string_view name) const {
  const Value value = document_[name];
  require(value.is_present(), name);
  return value;
}

std::string_view Options::required_string(std::string_view name) const {
  require(has(name), name);
  return *string(name);
}

View Options::required_document(std::string_view name) const {
  require(has(name), name);
  return *document(name);
}

View Options::required_array(std::string_view name) const {
  require(has(name), name);
  return *array(name);
}

}  // namespace sheaf::bson
