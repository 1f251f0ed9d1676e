#include <array>
#include <functional>

#include "base/limits.h"
#include "base/table.h"
#include "bson/json.h"
#include "expr/operator.h"

namespace sheaf::expr {
namespace {

using bson::Field;
using bson::Value;
using bson::View;

/// An expression that `function` evaluates, and that reads what its `parts` read.
template <typename Function>
class Form final : public Expression {
 public:
  Form(std::vector<ExpressionPointer> parts, Function function)
      : parts_(std::move(parts)), function_(std::move(function)) {}

  Value evaluate(View root, Context& context) const override { return function_(root, context); }

  void add_dependencies(Dependencies& dependencies) const override {
    for (const ExpressionPointer& part : parts_) {
      if (part) {
        part->add_dependencies(dependencies);
      }
    }
  }

 private:
  std::vector<ExpressionPointer> parts_;
  Function function_;
};

template <typename Function>
ExpressionPointer make_form(std::vector<ExpressionPointer> parts, Function function) {
  return std::make_shared<Form<Function>>(std::move(parts), std::move(function));
}

void assign(size_t slot, Value value, Context& context) {
  if (slot >= context.variables.size()) {
    context.variables.resize(slot + 1);
  }
  context.variables[slot] = value;
}

size_t declare_named(Value name, std::string_view otherwise, Parser& parser) {
  if (name.is_missing()) {
    return parser.declare(otherwise);
  }
  const std::string_view text = name.is_string() ? name.as_string() : "";
  check_variable_name(text);
  return parser.declare(text);
}

/// The variables that `$map`, `$filter` and `$reduce` set for each item of their input.
class Loop {
 public:
  /// Declares two variables.
  Loop(std::string_view name, Value input, Value item_name, Value index_name, Parser& parser)
      : name_(name),
        input_(parser.parse(input)),
        item_slot_(declare_named(item_name, "this", parser)),
        index_slot_(declare_named(index_name, "IDX", parser)) {}

  const ExpressionPointer& input() const { return input_; }

  /// Nothing if the input is null or missing.
  std::optional<View> items(View root, Context& context) const {
    const Value input = input_->evaluate(root, context);
    if (!input.is_nullish() && !input.is_array()) {
      fail(Code{16883}, "the input of {} must be an array, not {}", name_, type_name(input.type()));
    }
    return input.is_array() ? std::optional(input.as_view()) : std::nullopt;
  }

  /// Calls `step` with the variables set for each item, until it says false.
  template <typename Step>
  void run(View items, Context& context, Step step) const {
    int32_t position = 0;
    for (const auto& [index, item] : items) {
      context.check_interrupt();
      assign(index_slot_, position++, context);
      assign(item_slot_, item, context);
      if (!step(item)) {
        return;
      }
    }
  }

 private:
  std::string_view name_;
  ExpressionPointer input_;
  size_t item_slot_;
  size_t index_slot_;
};

/// Evaluates with an arena of its own, so that a long loop keeps only what it hands on.
class ScratchArena {
 public:
  explicit ScratchArena(Context& context) : context_(context), outer_(context.arena) {}
  ScratchArena(const ScratchArena&) = delete;
  ~ScratchArena() { context_.arena = outer_; }

  /// Call before each step. What the step before last computed is gone after it.
  void next_step() {
    constexpr size_t kSharedBytes = 64 * 1024;
    if (context_.arena != outer_ || outer_->size() - outer_start_ > kSharedBytes) {
      context_.arena = context_.arena == &arenas_.front() ? &arenas_.back() : &arenas_.front();
      context_.arena->clear();
    }
  }

  /// `value`, made to outlast the next `next_step`.
  Value keep(Value value) const {
    return context_.arena == outer_ ? value : value.copy_to(*context_.arena);
  }

  /// `value`, made to outlast this object.
  Value release(Value value) const {
    return context_.arena == outer_ ? value : value.copy_to(*outer_);
  }

  Arena& outer() const { return *outer_; }

 private:
  Context& context_;
  Arena* outer_;
  size_t outer_start_ = outer_->size();
  std::array<Arena, 2> arenas_;
};

ExpressionPointer parse_map(Field specification, Parser& parser) {
  const auto arguments = named_arguments(specification, "input as? arrayIndexAs? in");
  const Loop loop(specification.name, arguments[0], arguments[1], arguments[2], parser);
  const ExpressionPointer body = parser.parse(arguments[3]);
  parser.forget(2);
  return make_form({loop.input(), body}, [loop, body](View root, Context& context) {
    const std::optional<View> items = loop.items(root, context);
    if (!items) {
      return Value::null();
    }
    bson::Builder results;
    ScratchArena scratch(context);
    loop.run(*items, context, [&](Value /*item*/) {
      scratch.next_step();
      results.push(body->evaluate(root, context));
      return true;
    });
    return Value::array(results.finish(scratch.outer()));
  });
}

int64_t filter_limit(Value limit) {
  if (limit.is_nullish()) {
    return INT64_MAX;
  }
  const int64_t count = limit.to_exact_integer().value_or(0);
  if (count <= 0 || count > INT32_MAX) {
    fail(Code{327391}, "the limit of $filter must be a positive 32-bit integer, not {}",
         bson::to_display(limit));
  }
  return count;
}

ExpressionPointer parse_filter_form(Field specification, Parser& parser) {
  const auto arguments = named_arguments(specification, "input as? arrayIndexAs? cond limit?");
  const ExpressionPointer limit = parser.parse_optional(arguments[4]);
  const Loop loop(specification.name, arguments[0], arguments[1], arguments[2], parser);
  const ExpressionPointer test = parser.parse(arguments[3]);
  parser.forget(2);
  return make_form({loop.input(), test, limit}, [loop, test, limit](View root, Context& context) {
    const std::optional<View> items = loop.items(root, context);
    if (!items || items->empty()) {
      return items ? Value::array(*items) : Value::null();
    }
    int64_t wanted = filter_limit(limit ? limit->evaluate(root, context) : Value());
    bson::Builder results;
    ScratchArena scratch(context);
    loop.run(*items, context, [&](Value item) {
      scratch.next_step();
      if (test->evaluate(root, context).is_truthy()) {
        results.push(item);
        --wanted;
      }
      return wanted > 0;
    });
    return Value::array(results.finish(scratch.outer()));
  });
}

ExpressionPointer parse_reduce(Field specification, Parser& parser) {
  const auto arguments =
      named_arguments(specification, "input as? arrayIndexAs? valueAs? initialValue in");
  const ExpressionPointer initial = parser.parse(arguments[4]);
  const Loop loop(specification.name, arguments[0], arguments[1], arguments[2], parser);
  const size_t slot = declare_named(arguments[3], "value", parser);
  const ExpressionPointer body = parser.parse(arguments[5]);
  parser.forget(3);
  const auto reduce = [loop, initial, slot, body](View root, Context& context) {
    const std::optional<View> items = loop.items(root, context);
    if (!items) {
      return Value::null();
    }
    Value result = initial->evaluate(root, context);
    ScratchArena scratch(context);
    loop.run(*items, context, [&](Value /*item*/) {
      scratch.next_step();
      assign(slot, result, context);
      result = scratch.keep(body->evaluate(root, context));
      check_depth(result);
      return true;
    });
    return scratch.release(result);
  };
  return make_form({loop.input(), initial, body}, reduce);
}

ExpressionPointer parse_let(Field specification, Parser& parser) {
  const auto arguments = named_arguments(specification, "vars in");
  if (!arguments[0].is_document()) {
    fail(Code{10065}, "the vars of $let must be an object");
  }
  std::vector<ExpressionPointer> parts;
  for (const auto& [name, definition] : arguments[0].as_view()) {
    check_variable_name(name);
    parts.push_back(parser.parse(definition));
  }
  std::vector<size_t> slots;
  for (const auto& [name, definition] : arguments[0].as_view()) {
    slots.push_back(parser.declare(name));
  }
  parts.push_back(parser.parse(arguments[1]));
  parser.forget(slots.size());
  return make_form(parts, [parts, slots](View root, Context& context) {
    for (size_t index = 0; index < slots.size(); ++index) {
      assign(slots[index], parts[index]->evaluate(root, context), context);
    }
    return parts.back()->evaluate(root, context);
  });
}

ExpressionPointer parse_switch(Field specification, Parser& parser) {
  const auto arguments = named_arguments(specification, "branches default?");
  if (!arguments[0].is_array() || arguments[0].as_view().empty()) {
    fail(Code{40068}, "$switch needs an array of one or more branches");
  }
  std::vector<ExpressionPointer> parts;
  for (const auto& [index, branch] : arguments[0].as_view()) {
    for (const Value part : named_arguments({"$switch.branches", branch}, "case then")) {
      parts.push_back(parser.parse(part));
    }
  }
  parts.push_back(parser.parse_optional(arguments[1]));
  const auto choose = [parts](View root, Context& context) {
    for (size_t index = 0; index + 1 < parts.size(); index += 2) {
      if (parts[index]->evaluate(root, context).is_truthy()) {
        return parts[index + 1]->evaluate(root, context);
      }
    }
    if (!parts.back()) {
      fail(Code{40066}, "$switch found no branch that matches, and has no default");
    }
    return parts.back()->evaluate(root, context);
  };
  return parser.fold(make_form(parts, choose), parts);
}

ExpressionPointer parse_literal(Field specification, Parser& /*parser*/) {
  return constant_expression(specification.value);
}

class Score final : public Expression {
 public:
  Score(double Metadata::* score, bool Dependencies::* need) : score_(score), need_(need) {}

  Value evaluate(View /*root*/, Context& context) const override {
    const double score = context.metadata.*score_;
    return score < 0 ? Value() : score;
  }
  void add_dependencies(Dependencies& dependencies) const override { dependencies.*need_ = true; }

 private:
  double Metadata::* score_;
  bool Dependencies::* need_;
};

ExpressionPointer parse_meta(Field specification, Parser& /*parser*/) {
  const Value kind = specification.value;
  if (bson::equal(kind, "textScore")) {
    return std::make_shared<Score>(&Metadata::text_score, &Dependencies::text_score);
  }
  if (bson::equal(kind, "searchScore")) {
    return std::make_shared<Score>(&Metadata::search_score, &Dependencies::search_score);
  }
  fail(Code{17308}, "$meta takes 'textScore' or 'searchScore', not {}", bson::to_display(kind));
}

constexpr std::array kForms{
    SpecialForm{"$const", parse_literal}, SpecialForm{"$filter", parse_filter_form},
    SpecialForm{"$let", parse_let},       SpecialForm{"$literal", parse_literal},
    SpecialForm{"$map", parse_map},       SpecialForm{"$meta", parse_meta},
    SpecialForm{"$reduce", parse_reduce}, SpecialForm{"$switch", parse_switch},
};
static_assert(names_are_unique(kForms));

}  // namespace

std::span<const SpecialForm> special_forms() {
  return kForms;
}

}  // namespace sheaf::expr
