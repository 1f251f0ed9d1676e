#include <array>

#include "base/table.h"
#include "expr/merged_object.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

std::string_view field_name(const Call& call, Value name) {
  const bool is_valid = name.is_string() && !name.as_string().contains('\0');
  return call.require(is_valid, name, "a field name: a string with no null byte", 4161107)
      .as_string();
}

Value to_pairs(const Call& call) {
  Builder pairs;
  for (const auto& [name, value] : call.document(0, 40390)) {
    pairs.push_document().append("k", name).append("v", value).close();
  }
  return call.array_from(pairs);
}

Value from_pairs(const Call& call) {
  const View pairs = call.array(0, 40386);
  const bool has_names = pairs.front().value.is_document();
  MergedObject result;
  for (const auto& [index, pair] : pairs) {
    const View parts = (has_names ? pair.is_document() : pair.is_array()) ? pair.as_view() : View();
    const Value value = has_names ? parts["v"] : parts.at(1);
    call.require(parts.count() == 2 && value.is_present(), pair,
                 "pairs that are all [name, value] or all {k: name, v: value}", 40397);
    result.set(field_name(call, has_names ? parts["k"] : parts.at(0)), value);
  }
  return result.finish(call.arena());
}

Value get_field(const Call& call) {
  const std::string_view name = call.string(0, 3041704);
  const Value input = call[1];
  if (input.is_document()) {
    return input.as_view()[name];
  }
  return input.is_present() && input.is_nullish() ? Value::null() : Value();
}

std::any check_constant_name(const Call::Site& site) {
  if (!site.arguments[0]->constant().value_or(Value()).is_string()) {
    fail(Code{4161106}, "the field of {} must be a constant string", site.name);
  }
  return {};
}

Value set_field(const Call& call) {
  const std::string_view name = field_name(call, call[0]);
  if (call[1].is_nullish()) {
    return Value::null();
  }
  const View input = call.document(1, 4161105);
  const Value replacement = call.has(2) ? call[2] : Value();
  Builder result;
  for (const bson::Field& field : input) {
    result.append(field.name, field.name == name ? replacement : field.value);
  }
  return result.append(name, input.contains(name) ? Value() : replacement).finish(call.arena());
}

Value document_size(const Call& call) {
  return Value::integer(call.document(0, 31393).size());
}

using enum Arguments;
constexpr std::array kObjectOperators{
    Operator{"$objectToArray", Signature::exactly(1), kNullGivesNull, to_pairs},
    Operator{"$arrayToObject", Signature::exactly(1), kNullGivesNull, from_pairs},
    Operator{"$getField", Signature::named_or_listed("field input", 1), kEvaluated, get_field},
    Operator{"$setField", Signature::named("field input value"), kEvaluated, set_field,
             check_constant_name},
    Operator{"$unsetField", Signature::named("field input"), kEvaluated, set_field,
             check_constant_name},
    Operator{"$bsonSize", Signature::exactly(1), kNullGivesNull, document_size},
};
static_assert(names_are_unique(kObjectOperators));

}  // namespace

std::span<const Operator> object_operators() {
  return kObjectOperators;
}

}  // namespace sheaf::expr
