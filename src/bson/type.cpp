#include "bson/type.h"

#include "base/table.h"

namespace sheaf::bson {
namespace {

struct NamedType {
  std::string_view name;
  Type type;
};

constexpr NamedType kTypes[] = {
    {"double", Type::kDouble},
    {"string", Type::kString},
    {"object", Type::kDocument},
    {"array", Type::kArray},
    {"binData", Type::kBinary},
    {"undefined", Type::kUndefined},
    {"objectId", Type::kObjectId},
    {"bool", Type::kBool},
    {"date", Type::kDate},
    {"null", Type::kNull},
    {"regex", Type::kRegex},
    {"dbPointer", Type::kDbPointer},
    {"javascript", Type::kCode},
    {"symbol", Type::kSymbol},
    {"javascriptWithScope", Type::kCodeWithScope},
    {"int", Type::kInt32},
    {"timestamp", Type::kTimestamp},
    {"long", Type::kInt64},
    {"decimal", Type::kDecimal},
    {"maxKey", Type::kMaxKey},
    {"minKey", Type::kMinKey},
};

}  // namespace

std::string_view type_name(Type type) {
  for (const NamedType& row : kTypes) {
    if (row.type == type) {
      return row.name;
    }
  }
  return "missing";
}

std::optional<Type> type_from_name(std::string_view name) {
  const NamedType* row = find_by_name(kTypes, name);
  return row != nullptr ? std::optional(row->type) : std::nullopt;
}

std::optional<Type> type_from_number(int64_t number) {
  for (const NamedType& row : kTypes) {
    if (static_cast<int8_t>(row.type) == number) {
      return row.type;
    }
  }
  return std::nullopt;
}

}  // namespace sheaf::bson
