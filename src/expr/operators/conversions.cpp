#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "base/table.h"
#include "expr/conversion.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Type;
using bson::Value;

constexpr int kBadValue = std::to_underlying(Code::kBadValue);

Type target_type(const Call& call, Value name) {
  if (name.is_identical_to("missing")) {
    return Type::kMissing;
  }
  const auto type = name.is_string() ? bson::type_from_name(name.as_string())
                                     : bson::type_from_number(name.to_exact_integer().value_or(0));
  call.require(type.has_value(), name, "the name or number of a type in 'to'", kBadValue);
  return *type;
}

/// The argument, which must be one of `choices`; empty if it is null or missing.
std::string_view choice(const Call& call, Value value,
                        std::initializer_list<std::string_view> choices,
                        std::string_view expected) {
  if (value.is_nullish()) {
    return {};
  }
  const bool is_known = value.is_string() && std::ranges::contains(choices, value.as_string());
  return call.require(is_known, value, expected, 4341125).as_string();
}

Conversion conversion_to(const Call& call, Value type, Value subtype) {
  const Value base = call.evaluate(6);
  const int64_t radix = base.to_exact_integer().value_or(0);
  call.require(base.is_nullish() || radix == 2 || radix == 8 || radix == 10 || radix == 16, base,
               "a base of 2, 8, 10 or 16", 3501301);
  const int64_t number = subtype.is_nullish() ? 0 : subtype.to_exact_integer().value_or(-1);
  call.require((number >= 0 && number <= 9) || (number >= 128 && number <= 255), subtype,
               "a subtype of binData", 4341107);
  return {
      target_type(call, type), static_cast<uint8_t>(number),
      choice(call, call.evaluate(4), {"auto", "base64", "base64url", "hex", "utf8", "uuid"},
             "a format of auto, base64, base64url, hex, utf8 or uuid"),
      static_cast<int>(radix),
      choice(call, call.evaluate(5), {"big", "little"}, "a byteOrder of big or little") == "big"};
}

Value convert_as_asked(const Call& call) {
  const Value target = call.evaluate(1);
  const Value input = call.evaluate(0);
  const Value type = target.is_document() ? target.as_view()["type"] : target;
  std::optional<Conversion> conversion;
  if (!type.is_nullish()) {
    conversion =
        conversion_to(call, type, target.is_document() ? target.as_view()["subtype"] : Value());
  }
  if (input.is_nullish() || !conversion) {
    return input.is_nullish() && call.has(3) ? call.evaluate(3) : Value::null();
  }
  try {
    return convert(input, *conversion, call.arena());
  } catch (const Error& error) {
    if (!call.has(2) || error.code() != Code::kConversionFailure) {
      throw;
    }
    return call.evaluate(2);
  }
}

template <Type target>
Value convert_to(const Call& call) {
  return convert(call[0], {.target = target, .format = "auto"}, call.arena());
}

Value to_uuid(const Call& call) {
  return convert(call[0], {Type::kBinary, bson::Binary::kUuid, "uuid"}, call.arena());
}

Value name_of_type(const Call& call) {
  return type_name(call[0].type());
}

Value is_number(const Call& call) {
  return call[0].is_number();
}

Value subtype(const Call& call) {
  return call.require(call[0].is(Type::kBinary), call[0], "binData", 10389300).as_binary().subtype;
}

Value new_object_id(const Call& call) {
  return Value(bson::ObjectId::generate()).copy_to(call.arena());
}

Value new_uuid(const Call& call) {
  thread_local std::random_device source;
  std::string bytes;
  for (int word = 0; word < 4; ++word) {
    append_little_endian<uint32_t>(bytes, source());
  }
  // RFC 4122's marks for a random UUID.
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  return Value::binary({bson::Binary::kUuid, bytes}, call.arena());
}

using enum Arguments;
constexpr Signature kOne = Signature::exactly(1);
constexpr std::array kConversionOperators{
    Operator{"$convert", Signature::named("input to onError? onNull? format? byteOrder? base?"),
             kOnDemand, convert_as_asked},
    Operator{"$toArray", kOne, kNullGivesNull, convert_to<Type::kArray>},
    Operator{"$toBool", kOne, kNullGivesNull, convert_to<Type::kBool>},
    Operator{"$toDate", kOne, kNullGivesNull, convert_to<Type::kDate>},
    Operator{"$toDecimal", kOne, kNullGivesNull, convert_to<Type::kDecimal>},
    Operator{"$toDouble", kOne, kNullGivesNull, convert_to<Type::kDouble>},
    Operator{"$toInt", kOne, kNullGivesNull, convert_to<Type::kInt32>},
    Operator{"$toLong", kOne, kNullGivesNull, convert_to<Type::kInt64>},
    Operator{"$toObject", kOne, kNullGivesNull, convert_to<Type::kDocument>},
    Operator{"$toObjectId", kOne, kNullGivesNull, convert_to<Type::kObjectId>},
    Operator{"$toString", kOne, kNullGivesNull, convert_to<Type::kString>},
    Operator{"$toUUID", kOne, kNullGivesNull, to_uuid},
    Operator{"$type", kOne, kEvaluated, name_of_type},
    Operator{"$isNumber", kOne, kEvaluated, is_number},
    Operator{"$subtype", kOne, kNullGivesNull, subtype},
    Operator{"$createObjectId", Signature::exactly(0), kVolatile, new_object_id},
    Operator{"$createUUID", Signature::exactly(0), kVolatile, new_uuid},
};
static_assert(names_are_unique(kConversionOperators));

}  // namespace

std::span<const Operator> conversion_operators() {
  return kConversionOperators;
}

}  // namespace sheaf::expr
