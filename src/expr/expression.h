#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "expr/path.h"
#include "expr/scope.h"

namespace sheaf::expr {

/// An aggregation expression.
class Expression {
 public:
  virtual ~Expression() = default;

  /// The result borrows from `root`, from `context.arena` or from this expression.
  virtual bson::Value evaluate(bson::View root, Context& context) const = 0;
  virtual void add_dependencies(Dependencies& dependencies) const = 0;

  /// Its value, if that is the same for every document.
  virtual std::optional<bson::Value> constant() const { return std::nullopt; }
  /// The path, if this is nothing but `"$a.b"`.
  virtual const Path* field_path() const { return nullptr; }

  struct Equality {
    const Path* path;
    bson::Value value;
  };
  /// Adds the equalities of a field with a constant that hold whenever this is true.
  virtual void add_implied_equalities(std::vector<Equality>& /*equalities*/) const {}
};

using ExpressionPointer = std::shared_ptr<const Expression>;

ExpressionPointer parse_expression(bson::Value specification, const Scope& scope);

/// Evaluates each field of a `let` document against `root`, and adds it to `scope` as a constant.
/// With no root, as in a command's `let`, a field path is an error.
void bind_variables(bson::View definitions, std::optional<bson::View> root, Scope& scope);

/// Throws unless a user may define a variable called `name`.
void check_variable_name(std::string_view name);

std::vector<std::string_view> expression_operator_names();

}  // namespace sheaf::expr
