#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace sheaf::bson {

/// BSON's type bytes. kMissing is what a look-up gives for an absent field, and is never stored.
enum class Type : uint8_t {
  kMissing = 0x00,
  kDouble = 0x01,
  kString = 0x02,
  kDocument = 0x03,
  kArray = 0x04,
  kBinary = 0x05,
  kUndefined = 0x06,
  kObjectId = 0x07,
  kBool = 0x08,
  kDate = 0x09,
  kNull = 0x0A,
  kRegex = 0x0B,
  kDbPointer = 0x0C,
  kCode = 0x0D,
  kSymbol = 0x0E,
  kCodeWithScope = 0x0F,
  kInt32 = 0x10,
  kTimestamp = 0x11,
  kInt64 = 0x12,
  kDecimal = 0x13,
  kMaxKey = 0x7F,
  kMinKey = 0xFF,
};

/// MongoDB's order across types. Values of one rank compare by content, as all numbers do.
/// These numbers are the first byte of every index key, so they are part of the file format.
enum class Rank : uint8_t {
  kMinKey = 0x08,
  kUndefined = 0x10,
  kNull = 0x18,
  kNumber = 0x20,
  kString = 0x28,
  kDocument = 0x30,
  kArray = 0x38,
  kBinary = 0x40,
  kObjectId = 0x48,
  kBool = 0x50,
  kDate = 0x58,
  kTimestamp = 0x60,
  kRegex = 0x68,
  kDbPointer = 0x70,
  kCode = 0x78,
  kCodeWithScope = 0x80,
  kMaxKey = 0xF0,
};

constexpr Rank rank_of(Type type) {
  static constexpr Rank kRanks[] = {
      Rank::kUndefined,     Rank::kNumber,    Rank::kString,    Rank::kDocument, Rank::kArray,
      Rank::kBinary,        Rank::kUndefined, Rank::kObjectId,  Rank::kBool,     Rank::kDate,
      Rank::kNull,          Rank::kRegex,     Rank::kDbPointer, Rank::kCode,     Rank::kString,
      Rank::kCodeWithScope, Rank::kNumber,    Rank::kTimestamp, Rank::kNumber,   Rank::kNumber,
  };
  if (type <= Type::kDecimal) {
    return kRanks[static_cast<uint8_t>(type)];
  }
  return type == Type::kMinKey ? Rank::kMinKey : Rank::kMaxKey;
}

/// The name that `$type` uses: "int", "objectId", and "missing" for kMissing.
std::string_view type_name(Type type);
std::optional<Type> type_from_name(std::string_view name);

/// The type with this number in `$type`, where MinKey is -1.
std::optional<Type> type_from_number(int64_t number);

}  // namespace sheaf::bson
