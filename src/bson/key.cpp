#include "bson/key.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"

namespace sheaf::bson {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr char kEnd = 0x00;
constexpr char kEscape = 0x01;
constexpr char kExact = 0x00;
constexpr char kInexact = 0x01;
/// After kInexact: an exponent and a coefficient.
constexpr size_t kRemainderBytes = 2 + 16;
constexpr int kExponentBias = 1 << 14;

/// Whether no byte of `text` needs an escape. It looks at eight bytes at a time.
bool is_plain_text(std::string_view text) {
  constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
  if (text.size() < sizeof(uint64_t)) {
    return std::ranges::all_of(text, [](uint8_t byte) { return byte > kEscape; });
  }
  const auto low_bytes = [&](size_t position) {
    const auto word = load<uint64_t>(text.data() + position);
    return (word - kEachByte * (kEscape + 1)) & ~word & kEachByte << 7;
  };
  const size_t last = text.size() - sizeof(uint64_t);
  uint64_t found = low_bytes(last);
  for (size_t position = 0; position < last; position += sizeof(uint64_t)) {
    found |= low_bytes(position);
  }
  return found == 0;
}

/// Text ends with 0x00, so the bytes 0x00 and 0x01 in it become 0x01 0x01 and 0x01 0x02.
void append_text(std::string& key, std::string_view text) {
  if (is_plain_text(text)) {
    key.append(text);
  } else {
    for (const char byte : text) {
      if (static_cast<uint8_t>(byte) <= kEscape) {
        key.push_back(kEscape);
      }
      key.push_back(static_cast<uint8_t>(byte) <= kEscape ? static_cast<char>(byte + 1) : byte);
    }
  }
  key.push_back(kEnd);
}

uint64_t ordered_bits(double number) {
  if (std::isnan(number)) {
    return 0;
  }
  const auto bits = std::bit_cast<uint64_t>(number == 0 ? 0.0 : number);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

/// Orders the numbers that lie between two neighbouring doubles, which all have one sign.
void append_remainder(std::string& key, Decimal number) {
  constexpr auto kLeast34Digits =
      static_cast<unsigned __int128>(10'000'000'000'000'000) * 100'000'000'000'000'000;
  auto [coefficient, exponent] = number.parts();
  // NOLINTNEXTLINE(bugprone-infinite-loop): the check does not follow structured bindings.
  for (; coefficient < kLeast34Digits; --exponent) {
    coefficient *= 10;
  }
  const size_t start = key.size();
  append_little_endian(key, std::byteswap(static_cast<uint16_t>(exponent + kExponentBias)));
  append_big_endian(key, static_cast<uint64_t>(coefficient >> 64));
  append_big_endian(key, static_cast<uint64_t>(coefficient));
  if (number.is_negative()) {
    invert_key(key, start);
  }
}

void append_number(std::string& key, Value number) {
  const auto [floor, exact] = number.is(Type::kInt32)
                                  ? std::pair(static_cast<double>(number.as_integer()), true)
                                  : floor_double(number);
  char bytes[9];
  store(bytes, std::byteswap(ordered_bits(floor)));
  bytes[8] = exact ? kExact : kInexact;
  key.append(bytes, sizeof bytes);
  if (!exact) {
    append_remainder(key, number.is_integer() ? Decimal::from_integer(number.as_integer())
                                              : number.as_decimal());
  }
}

void append_content(std::string& key, Value value, const Collator* collator);

void append_fields(std::string& key, View container, bool named, const Collator* collator) {
  for (const auto& [name, value] : container) {
    key.push_back(static_cast<char>(value.rank()));
    if (named) {
      key.append(name).push_back(kEnd);
    }
    append_content(key, value, collator);
  }
  key.push_back(kEnd);
}

void append_content(std::string& key, Value value, const Collator* collator) {
  switch (value.rank()) {
    case Rank::kNumber:
      return append_number(key, value);
    case Rank::kString:
      return collator != nullptr ? append_text(key, collator->sort_key(value.as_string()))
                                 : append_text(key, value.as_string());
    case Rank::kCode:
    case Rank::kRegex:
      return append_text(key, value.bytes());
    case Rank::kDocument:
    case Rank::kArray:
      return append_fields(key, value.as_view(), value.is_document(), collator);
    case Rank::kBinary:
    case Rank::kDbPointer:
      append_little_endian(key, std::byteswap(static_cast<uint32_t>(value.bytes().size() - 4)));
      key.append(value.bytes().substr(4));
      return;
    case Rank::kObjectId:
      key.append(value.bytes());
      return;
    case Rank::kBool:
      return key.push_back(static_cast<char>(value.as_bool()));
    case Rank::kDate:
      return append_big_endian(key, static_cast<uint64_t>(value.as_date()) ^ kSignBit);
    case Rank::kTimestamp:
      return append_big_endian(key, value.as_timestamp());
    case Rank::kCodeWithScope:
      append_text(key, value.as_code_with_scope().first);
      return append_fields(key, value.as_code_with_scope().second, true, nullptr);
    default:
      return;
  }
}

/// Walks a key of either direction. Keys come from the file, so every read is bounded.
class KeyReader {
 public:
  KeyReader(std::string_view key, Direction direction)
      : key_(key), mask_(direction == Direction::kDescending ? 0xFF : 0x00) {}

  size_t position() const { return position_; }

  uint8_t byte() { return static_cast<uint8_t>(key_[advance(1)]) ^ mask_; }

  uint64_t word() {
    const uint64_t bits = load_big_endian(key_.data() + advance(8));
    return mask_ != 0 ? ~bits : bits;
  }

  std::string_view bytes(size_t size, Arena& arena) {
    char* copy = arena.allocate(size);
    for (size_t index = 0; index < size; ++index) {
      copy[index] = static_cast<char>(byte());
    }
    return {copy, size};
  }

  std::string_view text(Arena& arena) {
    const std::string_view rest = key_.substr(position_);
    if (mask_ == 0 && !rest.contains(kEscape)) {
      return arena.copy(rest.substr(0, rest.size() - 1));
    }
    char* copy = arena.allocate(rest.size());
    size_t size = 0;
    for (uint8_t next = byte(); next != kEnd; next = byte()) {
      copy[size++] = static_cast<char>(next == kEscape ? byte() - 1 : next);
    }
    return {copy, size};
  }

  void skip_content(Rank rank) {
    switch (rank) {
      case Rank::kNumber:
        advance(8);
        return skip(byte() == kExact ? 0 : kRemainderBytes);
      case Rank::kString:
      case Rank::kCode:
      case Rank::kRegex:
        return skip_text();
      case Rank::kDocument:
      case Rank::kArray:
        return skip_fields(rank == Rank::kDocument);
      case Rank::kBinary:
      case Rank::kDbPointer:
        return skip(std::byteswap(load<uint32_t>(key_.data() + advance(4))) ^
                    (mask_ * 0x01010101U));
      case Rank::kObjectId:
        return skip(sizeof(ObjectId));
      case Rank::kBool:
        return skip(1);
      case Rank::kDate:
      case Rank::kTimestamp:
        return skip(8);
      case Rank::kCodeWithScope:
        skip_text();
        return skip_fields(true);
      default:
        return;
    }
  }

 private:
  /// Passes `size` bytes and returns where they began.
  size_t advance(size_t size) {
    if (size > key_.size() - position_) {
      fail(Code::kDataCorruptionDetected, "an index key is cut short; run `sheaf check --repair`");
    }
    position_ += size;
    return position_ - size;
  }

  void skip(size_t size) { advance(size); }

  void skip_text() {
    skip(key_.substr(position_).find(static_cast<char>(kEnd ^ mask_)));
    skip(1);
  }

  void skip_fields(bool named) {
    for (uint8_t rank = byte(); rank != kEnd; rank = byte()) {
      if (named) {
        skip_text();
      }
      skip_content(static_cast<Rank>(rank));
    }
  }

  std::string_view key_;
  size_t position_ = 0;
  uint8_t mask_;
};

Value decode_number(uint64_t bits, KeyHint hint) {
  const auto number = std::bit_cast<double>((bits & kSignBit) != 0 ? bits ^ kSignBit : ~bits);
  if (hint == KeyHint::kDouble || !(std::abs(number) < 0x1p63)) {
    return number;
  }
  const auto integer = static_cast<int64_t>(number);
  return hint == KeyHint::kInt64 ? Value(integer) : Value::integer(integer);
}

}  // namespace

void append_key(std::string& key, Value value, const Collator* collator, Direction direction) {
  const size_t start = key.size();
  key.push_back(static_cast<char>(value.rank()));
  append_content(key, value, collator);
  if (direction == Direction::kDescending) {
    invert_key(key, start);
  }
}

std::string key_of(Value value, const Collator* collator) {
  std::string key;
  append_key(key, value, collator);
  return key;
}

void invert_key(std::string& key, size_t from) {
  char* byte = key.data() + from;
  char* const end = key.data() + key.size();
  for (; end - byte >= 8; byte += 8) {
    store(byte, ~load<uint64_t>(byte));
  }
  for (; byte != end; ++byte) {
    *byte = static_cast<char>(~*byte);
  }
}

size_t key_length(std::string_view key, Direction direction) {
  KeyReader reader(key, direction);
  reader.skip_content(static_cast<Rank>(reader.byte()));
  return reader.position();
}

std::optional<KeyHint> key_hint(Value value) {
  switch (value.type()) {
    case Type::kInt32:
    case Type::kString:
    case Type::kObjectId:
    case Type::kBool:
    case Type::kDate:
    case Type::kTimestamp:
    case Type::kNull:
      return KeyHint::kPlain;
    case Type::kInt64:
      return floor_double(value).second && value.as_integer() != INT64_MIN
                 ? std::optional(KeyHint::kInt64)
                 : std::nullopt;
    case Type::kDouble:
      // A key keeps neither the sign of zero nor the bits of a NaN.
      return value.is_nan() || value.is_identical_to(-0.0) ? std::nullopt
                                                           : std::optional(KeyHint::kDouble);
    default:
      return std::nullopt;
  }
}

Value decode_key(std::string_view key, KeyHint hint, Direction direction, Arena& arena) {
  KeyReader reader(key, direction);
  switch (static_cast<Rank>(reader.byte())) {
    case Rank::kNumber:
      return decode_number(reader.word(), hint);
    case Rank::kString:
      return reader.text(arena);
    case Rank::kObjectId:
      return Value::borrow(Type::kObjectId, reader.bytes(sizeof(ObjectId), arena));
    case Rank::kBool:
      return reader.byte() != 0;
    case Rank::kDate:
      return Value::date(static_cast<int64_t>(reader.word() ^ kSignBit));
    case Rank::kTimestamp:
      return Value::timestamp(reader.word());
    default:
      return Value::null();
  }
}

}  // namespace sheaf::bson
