#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/bytes.h"
#include "bson/decimal.h"
#include "bson/object_id.h"
#include "bson/type.h"

namespace sheaf::bson {

class View;

struct Binary {
  static constexpr uint8_t kUuid = 4;

  uint8_t subtype;
  std::string_view bytes;
};

struct Regex {
  std::string_view pattern;
  std::string_view options;
};

/// One BSON value, or "missing", in two machine words.
///
/// Anything of eight bytes or fewer is held inline. Everything else is borrowed, and lives as long
/// as the bytes that it was made from. An `as_` accessor requires that the value has that type.
class Value {
 public:
  constexpr Value() = default;
  constexpr Value(int32_t number) : Value(Type::kInt32, int64_t{number}) {}
  constexpr Value(int64_t number) : Value(Type::kInt64, number) {}
  constexpr Value(double number) : Value(Type::kDouble, std::bit_cast<int64_t>(number)) {}
  template <std::same_as<bool> Bool>
  constexpr Value(Bool truth) : Value(Type::kBool, int64_t{truth}) {}
  constexpr Value(std::string_view text) : Value(Type::kString, text) {}
  constexpr Value(const char* text) : Value(std::string_view(text)) {}
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const ObjectId& id) : Value(Type::kObjectId, {id.bytes.data(), id.bytes.size()}) {}
  Value(const Decimal& number)
      : Value(Type::kDecimal, {reinterpret_cast<const char*>(&number), sizeof number}) {}
  Value(View document);

  static Value array(View items);
  static constexpr Value null() { return {Type::kNull, 0}; }
  static constexpr Value undefined() { return {Type::kUndefined, 0}; }
  static constexpr Value min_key() { return {Type::kMinKey, 0}; }
  static constexpr Value max_key() { return {Type::kMaxKey, 0}; }
  static constexpr Value date(int64_t milliseconds) { return {Type::kDate, milliseconds}; }
  /// Seconds are the high half of `bits`, and the increment the low half.
  static constexpr Value timestamp(uint64_t bits) {
    return {Type::kTimestamp, static_cast<int64_t>(bits)};
  }
  /// An int32 where it fits and an int64 otherwise, as MongoDB gives counts.
  static constexpr Value integer(int64_t number) {
    return {number == static_cast<int32_t>(number) ? Type::kInt32 : Type::kInt64, number};
  }
  static Value binary(Binary binary, Arena& arena);
  static Value regex(Regex regex, Arena& arena);
  /// A value that borrows `bytes`, which are what `bytes()` gives for that type.
  static constexpr Value borrow(Type type, std::string_view bytes) { return {type, bytes}; }
  /// Reads the value that starts at `payload` in valid BSON.
  static Value decode(Type type, const char* payload);

  Type type() const { return type_; }
  Rank rank() const { return rank_of(type_); }
  bool is(Type type) const { return type_ == type; }
  bool is_missing() const { return is(Type::kMissing); }
  bool is_present() const { return !is_missing(); }
  bool is_null() const { return is(Type::kNull); }
  /// Missing, null or undefined.
  bool is_nullish() const { return is_missing() || is_null() || is(Type::kUndefined); }
  bool is_bool() const { return is(Type::kBool); }
  bool is_string() const { return is(Type::kString); }
  bool is_document() const { return is(Type::kDocument); }
  bool is_array() const { return is(Type::kArray); }
  bool is_date() const { return is(Type::kDate); }
  bool is_number() const { return rank() == Rank::kNumber; }
  /// An int32 or an int64.
  bool is_integer() const { return is(Type::kInt32) || is(Type::kInt64); }
  bool is_nan() const;

  bool as_bool() const { return word_ != 0; }
  /// An int32 or an int64.
  int64_t as_integer() const { return word_; }
  double as_double() const { return std::bit_cast<double>(word_); }
  int64_t as_date() const { return word_; }
  uint64_t as_timestamp() const { return static_cast<uint64_t>(word_); }
  /// A string, a symbol or code.
  std::string_view as_string() const { return bytes(); }
  /// A document or an array.
  View as_view() const;
  Decimal as_decimal() const { return {load<uint64_t>(data_), load<uint64_t>(data_ + 8)}; }
  ObjectId as_object_id() const { return {load<std::array<char, 12>>(data_)}; }
  Binary as_binary() const { return {static_cast<uint8_t>(data_[4]), bytes().substr(5)}; }
  Regex as_regex() const;
  std::pair<std::string_view, View> as_code_with_scope() const;
  std::pair<std::string_view, ObjectId> as_db_pointer() const;

  /// The nearest double to any number.
  double to_double() const;
  /// The same number as an int64; nothing for a fraction, one out of range, or no number at all.
  std::optional<int64_t> to_exact_integer() const;
  /// False for false, zero, null, undefined and missing; true for everything else.
  bool is_truthy() const;

  bool is_borrowed() const { return borrowed_; }
  /// What a borrowed value points to: the text of a string, else its whole BSON payload.
  std::string_view bytes() const { return {data_, size_}; }
  /// The same value, borrowing from `arena`.
  Value copy_to(Arena& arena) const {
    return borrowed_ ? Value(type_, arena.copy(bytes())) : *this;
  }

  /// The length of the BSON payload that `encode` writes.
  size_t encoded_size() const;
  void encode(char* payload) const;

  /// Whether the type and every byte agree, so that 1 differs from 1.0.
  bool is_identical_to(Value other) const {
    return type_ == other.type_ && (borrowed_ ? bytes() == other.bytes() : word_ == other.word_);
  }

 private:
  constexpr Value(Type type, int64_t word) : word_(word), type_(type) {}
  constexpr Value(Type type, std::string_view bytes)
      : data_(bytes.data()),
        size_(static_cast<uint32_t>(bytes.size())),
        type_(type),
        borrowed_(true) {}

  static Value decode_rare(Type type, const char* payload);

  union {
    int64_t word_ = 0;
    const char* data_;
  };
  uint32_t size_ = 0;
  Type type_ = Type::kMissing;
  bool borrowed_ = false;
};

/// Whether the payload is a length, text and a terminator.
constexpr bool has_text_payload(Type type) {
  return type == Type::kString || type == Type::kSymbol || type == Type::kCode;
}

size_t rare_payload_size(Type type, const char* payload);

/// How many bytes the value at `payload` takes in valid BSON. Scans spend their time here.
inline size_t payload_size(Type type, const char* payload) {
  // A payload is `fixed` bytes, plus its leading int32 where `length_mask` lets that through.
  struct Layout {
    uint32_t fixed;
    uint32_t length_mask;
  };
  static constexpr Layout kLayouts[] = {
      {0, 0}, {8, 0}, {4, ~0U},  {0, ~0U}, {0, ~0U}, {5, ~0U}, {0, 0}, {12, 0}, {1, 0}, {8, 0},
      {0, 0}, {0, 0}, {16, ~0U}, {4, ~0U}, {4, ~0U}, {0, ~0U}, {4, 0}, {8, 0},  {8, 0}, {16, 0},
  };
  if (type > Type::kDecimal || type == Type::kRegex) [[unlikely]] {
    return rare_payload_size(type, payload);
  }
  const Layout layout = kLayouts[static_cast<uint8_t>(type)];
  return layout.length_mask == 0 ? layout.fixed : size_t{layout.fixed} + load<uint32_t>(payload);
}

inline Value Value::decode(Type type, const char* payload) {
  switch (type) {
    case Type::kInt32:
      return {load<int32_t>(payload)};
    case Type::kDouble:
    case Type::kInt64:
    case Type::kDate:
      return {type, load<int64_t>(payload)};
    case Type::kString:
      return {type, {payload + 4, load<uint32_t>(payload) - 1}};
    case Type::kDocument:
    case Type::kArray:
      return {type, {payload, load<uint32_t>(payload)}};
    default:
      return decode_rare(type, payload);
  }
}

inline size_t Value::encoded_size() const {
  if (borrowed_) {
    return has_text_payload(type_) ? size_t{size_} + 5 : size_;
  }
  return payload_size(type_, reinterpret_cast<const char*>(&word_));
}

inline void Value::encode(char* payload) const {
  if (is(Type::kInt32)) {
    store(payload, static_cast<int32_t>(word_));
  } else if (!borrowed_) {
    std::memcpy(payload, &word_, encoded_size());
  } else if (has_text_payload(type_)) {
    store(payload, size_ + 1);
    bytes().copy(payload + 4, size_);
    payload[4 + size_t{size_}] = '\0';
  } else {
    std::memcpy(payload, data_, size_);
  }
}

/// A value that keeps its own copy of what it borrowed.
class OwnedValue {
 public:
  OwnedValue() = default;
  explicit OwnedValue(Value value) { assign(value); }

  void assign(Value value) {
    value_ = value;
    if (value.is_borrowed()) {
      bytes_.assign(value.bytes());
    }
  }

  /// Valid until this object changes or moves.
  Value get() const { return value_.is_borrowed() ? Value::borrow(value_.type(), bytes_) : value_; }

 private:
  Value value_;
  std::string bytes_;
};

}  // namespace sheaf::bson
