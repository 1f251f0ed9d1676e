#pragma once

#include <functional>

#include "query/window/window.h"

namespace sheaf::query {

/// A function's values over one partition. It is asked for each position once, in order. A value
/// is valid until the next call, or until the arena of `context` is cleared.
using Column = std::function<bson::Value(size_t position, expr::Context& context)>;

/// Starts a Column, which borrows from the partition and from the function.
using WindowFunction = std::function<Column(Partition partition, expr::Context& context)>;

/// One entry of `output` in `$setWindowFields`, as its parser sees it.
struct WindowCall {
  bson::Field function;
  /// Missing if none is given.
  bson::Value window;
  const expr::SortOrder& order;
  const expr::Scope& scope;
  /// Gathers what the function reads.
  expr::Dependencies& needs;

  expr::ExpressionPointer parse(bson::Value specification) const {
    expr::ExpressionPointer expression = expr::parse_expression(specification, scope);
    expression->add_dependencies(needs);
    return expression;
  }
};

/// `call.order` must outlive the function.
WindowFunction parse_window_function(const WindowCall& call);

/// An accumulator of `$group` over each frame.
WindowFunction parse_accumulation(const WindowCall& call);

std::vector<std::string_view> window_function_names();

}  // namespace sheaf::query
