#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sheaf/export.h"

namespace sheaf {

/// What every function of the library throws.
class SHEAF_EXPORT Failure : public std::runtime_error {
 public:
  Failure(int code, const std::string& message, bool is_transient = false)
      : std::runtime_error(message), code_(code), is_transient_(is_transient) {}

  /// MongoDB's error code: 11000 for a duplicate key.
  int code() const { return code_; }
  /// Whether the transaction met another, and may succeed if it is run again.
  bool is_transient() const { return is_transient_; }

 private:
  int code_;
  bool is_transient_;
};

using Date = std::chrono::sys_time<std::chrono::milliseconds>;

struct Field;

/// One BSON value of any type, or the absence of one. Like a `std::string_view`, it borrows text
/// and documents, and is valid as long as what it was made from or found in.
class SHEAF_EXPORT Value {
 public:
  class Iterator;

  /// The absent value. A document leaves out a field that has it.
  Value();
  Value(std::nullptr_t);
  template <std::same_as<bool> Bool>
  Value(Bool truth) : Value(boolean(truth)) {}
  Value(int32_t number);
  Value(int64_t number);
  Value(double number);
  Value(Date date);
  Value(std::string_view text);
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}

  bool exists() const;
  /// The name that `$type` gives: "int", "string", "objectId", "missing".
  std::string_view type() const;

  /// Each throws if the value is not of that kind. The numeric ones take any type of number, but
  /// `as_integer` only a whole one.
  bool as_bool() const;
  int64_t as_integer() const;
  double as_double() const;
  Date as_date() const;
  std::string_view as_string() const;
  /// The bytes of a document or an array.
  std::string_view as_bson() const;

  /// A document's field, or with a numeral an array's item; absent if there is none.
  Value operator[](std::string_view name) const;

  /// The fields of a document or the items of an array. Any other value has none.
  Iterator begin() const;
  static std::default_sentinel_t end() { return {}; }

  /// Extended JSON that reads back with the same types.
  std::string to_json() const;

 private:
  friend struct ValueAccess;

  static Value boolean(bool truth);

  alignas(8) std::array<char, 16> opaque_;
};

struct Field {
  std::string_view name;
  Value value;
};

class SHEAF_EXPORT Value::Iterator {
 public:
  using value_type = Field;
  using difference_type = std::ptrdiff_t;

  Field operator*() const;
  Iterator& operator++();
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const;

 private:
  friend struct ValueAccess;

  alignas(8) std::array<char, 24> opaque_{};
};

/// A valid BSON document that owns its bytes and never changes, so threads may share it.
class SHEAF_EXPORT Document {
 public:
  Document() = default;
  /// `Document{{"year", Document{{"$gte", 1990}}}, {"title", title}}`. Text stays text here, so
  /// this is the way to put what a user typed into a filter.
  Document(std::initializer_list<Field> fields)
      : Document(std::span(fields.begin(), fields.size())) {}
  explicit Document(std::span<const Field> fields);

  /// Each checks what it is given, and copies it.
  static Document from_json(std::string_view extended_json);
  static Document from_bson(std::string_view bytes);

  operator Value() const;
  Value operator[](std::string_view name) const { return Value(*this)[name]; }
  Value::Iterator begin() const { return Value(*this).begin(); }
  static std::default_sentinel_t end() { return {}; }

  std::string to_json() const { return Value(*this).to_json(); }
  std::string_view bson() const { return Value(*this).as_bson(); }

 private:
  friend struct ValueAccess;

  std::vector<char> bytes_;
};

/// An array that owns its items, for use as a Value: `Document{{"$in", Array{1999, 2001}}}`.
class SHEAF_EXPORT Array {
 public:
  Array() = default;
  Array(std::initializer_list<Value> items) : Array(std::span(items.begin(), items.size())) {}
  explicit Array(std::span<const Value> items);

  operator Value() const;

 private:
  Document items_;
};

}  // namespace sheaf
