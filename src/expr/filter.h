#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "expr/path.h"
#include "expr/scope.h"

namespace sheaf::expr {

class Filter;
using FilterPointer = std::shared_ptr<const Filter>;

/// A query predicate: an immutable tree that both tests documents and is read by the planner.
///
/// Parsing normalises it. Nested kAnd and kOr nodes are flat and have two or more children. `$ne`,
/// `$nin` and `$exists: false` are a kNot over the positive form. `$all` is a kAnd. An `$in` of one
/// value is a kEqual, an `$or` of equalities on one path a kIn, and `{}` is kTrue.
class Filter {
 public:
  enum class Kind {
    kTrue,
    kFalse,
    kAnd,
    kOr,
    kNor,
    kNot,
    kEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    /// `children` are its regular expressions, as kRegex nodes; `values` are the rest.
    kIn,
    /// `operand` is the regular expression, with its options.
    kRegex,
    kExists,
    /// `values` are the type numbers, as int32, with "number" spelt out.
    kType,
    kSize,
    kMod,
    kBits,
    /// `$elemMatch` on subdocuments: one child, whose paths start at the array item.
    kElementFields,
    /// `$elemMatch` on values: children with empty paths, which one item must all satisfy.
    kElementValue,
    /// `operand` is the `$text` document. Only an index can answer it, so `matches` throws.
    kText,
    /// `$expr`. `children` are comparisons of a path with a constant that it implies for documents
    /// with no array along that path, where an index can narrow the search but never decide it.
    kExpression,
    /// Whatever else the planner cannot look into, such as `$jsonSchema`.
    kOpaque,
  };

  virtual ~Filter() = default;

  Kind kind() const { return kind_; }
  /// Empty for nodes that have none.
  const Path& path() const { return path_; }
  bson::Value operand() const { return operand_; }
  /// Sorted under the collation, without repeats.
  std::span<const bson::Value> values() const { return values_; }
  std::span<const FilterPointer> children() const { return children_; }

  virtual bool matches(bson::View document, Context& context) const = 0;

  /// Tests one value as it stands, whatever the path, as `$elemMatch` tests an item.
  virtual bool matches_value(bson::Value /*value*/, Context& /*context*/) const { return false; }

  /// The array position that made `document` match, for `$` in updates and projections.
  virtual std::optional<uint32_t> matched_position(bson::View /*document*/,
                                                   Context& /*context*/) const {
    return std::nullopt;
  }

  virtual void add_dependencies(Dependencies& dependencies) const = 0;

  /// Appends the fields of an equivalent filter document, as explain shows it: `a: {$eq: 1}`.
  virtual void write(bson::Builder& output) const = 0;
  /// As `write`, without the path: `$eq: 1`.
  virtual void write_operators(bson::Builder& output) const { write(output); }

 protected:
  explicit Filter(Kind kind) : kind_(kind) {}

  Kind kind_;
  Path path_;
  bson::Value operand_;
  std::vector<bson::Value> values_;
  std::vector<FilterPointer> children_;
};

FilterPointer parse_filter(bson::View specification, const Scope& scope);

/// The normalised conjunction: kTrue for no filters, and the filter itself for one.
FilterPointer all_of(std::vector<FilterPointer> filters);

/// The children of a kAnd, nothing for kTrue, and otherwise `filter` alone.
std::vector<FilterPointer> conjuncts(const FilterPointer& filter);

/// Whether `filter` has a node of `kind` at any depth.
bool contains(const Filter& filter, Filter::Kind kind);

/// Whether `value` is an object of operators on one field, such as `{$gt: 1}`.
bool is_field_condition(bson::Value value);

std::vector<std::string_view> filter_operator_names();

}  // namespace sheaf::expr
