#pragma once

#include <any>
#include <climits>
#include <span>

#include "expr/expression.h"

/// What the files in `operators/` share: how an operator is declared, called and parsed.
namespace sheaf::expr {

/// What an operator's function may read. An optional argument that was not given is missing.
class Call {
 public:
  /// An operator with its arguments, as parsed.
  struct Site {
    std::string_view name;
    /// Null for a named argument that was not given.
    std::vector<ExpressionPointer> arguments;
    const bson::Collator* collator;
    /// What the operator's `prepare` worked out while parsing.
    std::any prepared;
  };

  Call(const Site& site, std::span<const bson::Value> values, bson::View root, Context& context)
      : site_(site), values_(values), root_(root), context_(context) {}

  std::string_view name() const { return site_.name; }
  const bson::Collator* collator() const { return site_.collator; }
  Context& context() const { return context_; }
  Arena& arena() const { return *context_.arena; }

  size_t size() const { return site_.arguments.size(); }
  bool has(size_t index) const { return index < size() && site_.arguments[index] != nullptr; }
  bson::Value operator[](size_t index) const { return values_[index]; }
  std::span<const bson::Value> values() const { return values_; }
  /// For an operator that is `Arguments::kOnDemand`, and so has no `values`.
  bson::Value evaluate(size_t index) const {
    return has(index) ? site_.arguments[index]->evaluate(root_, context_) : bson::Value();
  }

  /// Null where `prepare` could not work it out.
  template <typename Prepared>
  const Prepared* prepared() const {
    return std::any_cast<Prepared>(&site_.prepared);
  }

  /// Each gives an argument of one type, and throws `code` for any other.
  bson::Value number(size_t index, int code) const {
    return require(values_[index].is_number(), values_[index], "a number", code);
  }
  std::string_view string(size_t index, int code) const {
    return require(values_[index].is_string(), values_[index], "a string", code).as_string();
  }
  bson::View array(size_t index, int code) const {
    return require(values_[index].is_array(), values_[index], "an array", code).as_view();
  }
  bson::View document(size_t index, int code) const {
    return require(values_[index].is_document(), values_[index], "an object", code).as_view();
  }
  /// A number of any type that is whole and lies in the range.
  int64_t integer(size_t index, int code, int64_t least = INT32_MIN,
                  int64_t most = INT32_MAX) const;

  bson::Value require(bool holds, bson::Value value, std::string_view expected, int code) const {
    if (!holds) [[unlikely]] {
      reject(value, expected, code);
    }
    return value;
  }
  [[noreturn]] void reject(bson::Value value, std::string_view expected, int code) const;

  /// These copy a result into the arena.
  bson::Value text(std::string_view result) const;
  bson::Value array_from(bson::Builder& items) const {
    return bson::Value::array(items.finish(arena()));
  }

 private:
  const Site& site_;
  std::span<const bson::Value> values_;
  bson::View root_;
  Context& context_;
};

/// How an operator's arguments are written: in an array, in an object, or either way.
struct Signature {
  static constexpr Signature exactly(size_t count) { return {count, count}; }
  static constexpr Signature between(size_t least, size_t most) { return {least, most}; }
  static constexpr Signature at_least(size_t count) { return {count, SIZE_MAX}; }
  /// `names` are separated by spaces, and an optional one ends with `?`.
  static constexpr Signature named(std::string_view names) { return {0, 0, names}; }
  /// As `named`, and the first `count` arguments may also be written without their names.
  static constexpr Signature named_or_listed(std::string_view names, size_t count) {
    return {count, count, names};
  }

  /// The same, with one argument that is taken as it is written and is no expression.
  constexpr Signature with_literal(size_t index) const { return {least, most, names, index}; }

  size_t least;
  size_t most;
  std::string_view names;
  size_t literal = SIZE_MAX;
};

/// What happens to the arguments before an operator's function is called.
enum class Arguments {
  kEvaluated,
  /// Evaluated, and if one that was given is null or missing, so is the result.
  kNullGivesNull,
  /// Evaluated from the left, up to the first that is null or missing; the rest are missing.
  kUpToNull,
  kOnDemand,
  /// As kEvaluated, for an operator that can answer differently each time.
  kVolatile,
};

class Parser;

struct Operator {
  std::string_view name;
  Signature signature;
  Arguments arguments;
  bson::Value (*function)(const Call&);
  /// Does once what would be the same for every document.
  std::any (*prepare)(const Call::Site&) = nullptr;
};

/// An operator that is more than a function of its arguments, as it binds variables, say.
struct SpecialForm {
  std::string_view name;
  ExpressionPointer (*parse)(bson::Field, Parser&);
};

class Parser {
 public:
  explicit Parser(const Scope& scope) : scope_(scope) {}

  const Scope& scope() const { return scope_; }

  ExpressionPointer parse(bson::Value specification);
  /// Null for a missing specification.
  ExpressionPointer parse_optional(bson::Value specification);

  /// Brings a variable into reach until `forget`, and gives its slot in `Context::variables`.
  size_t declare(std::string_view name);
  void forget(size_t count) { variables_.resize(variables_.size() - count); }

  /// `expression` as a constant, if all of its `inputs` are.
  ExpressionPointer fold(ExpressionPointer expression,
                         std::span<const ExpressionPointer> inputs) const;

 private:
  struct Variable {
    std::string_view name;
    size_t slot;
  };

  ExpressionPointer parse_reference(std::string_view text);
  ExpressionPointer parse_variable(std::string_view name, Path path);
  ExpressionPointer parse_object(bson::View specification);
  ExpressionPointer parse_operator(bson::Field specification);
  ExpressionPointer parse_call(const Operator& definition, bson::Value specification);

  const Scope& scope_;
  std::vector<Variable> variables_;
  size_t slots_ = 0;
  bool has_read_constant_ = false;
};

ExpressionPointer constant_expression(bson::Value value);

/// Every operator, sorted by name.
const std::vector<const Operator*>& all_operators();

/// The arguments as written, by position; missing for a named one that is left out.
std::vector<bson::Value> written_arguments(const Operator& definition, bson::Value specification);

/// The values of an operator's named arguments, in the order of `names` (see `Signature::named`).
std::vector<bson::Value> named_arguments(bson::Field specification, std::string_view names);

/// Throws if a string of this size is more than an expression may build.
void check_text_size(size_t bytes);

/// Throws if a value that was built step by step has more levels than any input may have.
void check_depth(bson::Value value);

/// The items of an array.
std::vector<bson::Value> items_of(bson::View array);

std::span<const Operator> arithmetic_operators();
std::span<const Operator> array_operators();
std::span<const Operator> conversion_operators();
std::span<const Operator> date_operators();
std::span<const Operator> logic_operators();
std::span<const Operator> object_operators();
std::span<const Operator> pattern_operators();
std::span<const Operator> set_operators();
std::span<const Operator> string_operators();
std::span<const Operator> summary_operators();
std::span<const Operator> transcendental_operators();
std::span<const SpecialForm> special_forms();

}  // namespace sheaf::expr
