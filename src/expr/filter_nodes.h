#pragma once

#include <functional>

#include "expr/filter.h"

/// Makers of filter nodes, for the parser. Each checks its operand and normalises its result.
namespace sheaf::expr {

/// One operator on one path, as written: `{path: {name: operand}}`.
struct Condition {
  const Path& path;
  std::string_view name;
  bson::Value operand;
  const Scope& scope;
};

FilterPointer make_equality(const Condition& condition);
FilterPointer make_inequality(Filter::Kind kind, const Condition& condition);
FilterPointer make_membership(const Condition& condition);
/// The operand is a regular expression.
FilterPointer make_regex_test(const Condition& condition);
/// Tests that the path is there, whatever the operand.
FilterPointer make_existence_test(const Condition& condition);
FilterPointer make_type_test(const Condition& condition);
FilterPointer make_size_test(const Condition& condition);
FilterPointer make_remainder_test(const Condition& condition);
FilterPointer make_bit_test(const Condition& condition);
/// `kind` is kElementFields or kElementValue.
FilterPointer make_element_test(Filter::Kind kind, const Path& path,
                                std::vector<FilterPointer> children);

/// The types that `$type` or `bsonType` names: one, or an array, by name or by number.
std::vector<bson::Type> parse_types(bson::Value specification);

/// As `parse_filter`, for array items, which `$expr`, `$text` and their like cannot test.
FilterPointer parse_item_filter(bson::View specification, const Scope& scope);

/// Whether equality with `operand` means the same as an item of `$in`, where a regular expression
/// is a pattern and an object of operators is refused.
bool fits_in_list(bson::Value operand);

FilterPointer constant_filter(bool truth);
FilterPointer negation_of(FilterPointer filter);
FilterPointer any_of(std::vector<FilterPointer> filters, const Scope& scope);
FilterPointer none_of(std::vector<FilterPointer> filters);

/// A test of the whole document that is written as `source`, such as `$expr`.
FilterPointer make_document_test(Filter::Kind kind, bson::Field source,
                                 std::function<bool(bson::View, Context&)> test,
                                 Dependencies dependencies,
                                 std::vector<FilterPointer> implied = {});

}  // namespace sheaf::expr
