#include "query/window/window.h"

#include <algorithm>

#include "bson/options.h"
#include "expr/number.h"

namespace sheaf::query {

using bson::Value;
using bson::View;

Window::Window(Value specification, const expr::SortOrder& order, const expr::Scope& scope) {
  if (specification.is_missing()) {
    return;
  }
  const auto options = bson::Options::of(specification, "window");
  options.allow({"documents", "range", "unit"});
  if (options.has("range") ? options.has("documents") : options.has("unit")) {
    fail(Code::kFailedToParse,
         "a window has either 'documents', or a 'range' and perhaps a 'unit'");
  }
  if (options.has("range")) {
    range_path_ = only_sort_path(order, "a range window");
    if (order.parts().front().direction != bson::Direction::kAscending) {
      fail(Code{8947401}, "a range window needs an ascending sortBy");
    }
  }
  if (const auto unit = options.string("unit")) {
    unit_ = expr::parse_time_unit(*unit);
  }
  if (!options.view().empty()) {
    parse_bounds(options[range_path_ ? "range" : "documents"], scope);
  }
  if (order.empty() && (lower_.is_present() || upper_.is_present())) {
    fail(Code{5339901}, "a window with bounds needs a sortBy");
  }
}

void Window::parse_bounds(Value bounds, const expr::Scope& scope) {
  if (!bounds.is_array() || bounds.as_view().count() != 2) {
    fail(Code::kFailedToParse, "the bounds of a window are an array of two");
  }
  const auto parse = [&](Value bound) {
    if (bound.is_identical_to("unbounded") || bound.is_identical_to("current")) {
      return bound.as_string() == "current" ? 0 : Value();
    }
    const Value offset = expr::parse_expression(bound, scope)->constant().value_or(Value());
    const bool may_be_fraction = range_path_ && !unit_;
    if (!(may_be_fraction ? offset.is_number() : offset.to_exact_integer().has_value())) {
      fail(Code::kFailedToParse, "a bound of this window is 'unbounded', 'current' or a {}number",
           may_be_fraction ? "" : "whole ");
    }
    return may_be_fraction ? offset : *offset.to_exact_integer();
  };
  lower_ = parse(bounds.as_view().at(0));
  upper_ = parse(bounds.as_view().at(1));
  if (lower_.is_present() && upper_.is_present() && bson::compare(lower_, upper_) > 0) {
    fail(Code{5339900}, "the lower bound of a window must not exceed its upper bound");
  }
}

Value Window::sort_value(View document) const {
  const Value value = range_path_->find_without_arrays(document);
  if (unit_ ? !value.is_date() : !value.is_number()) {
    fail(Code{5429413},
         "a range window sorts by dates if it has a unit, and else by numbers, not by {}",
         type_name(value.type()));
  }
  return value;
}

size_t Window::search(Partition partition, View document, Value offset, bool is_end,
                      Arena& arena) const {
  const Value origin = sort_value(document);
  const Value bound = unit_ ? Value::date(expr::add_to_date(origin.as_date(), *unit_,
                                                            offset.as_integer(), expr::TimeZone()))
                            : expr::add(origin, offset, arena);
  const auto is_before = [&](View other) {
    const auto order = bson::compare(sort_value(other), bound);
    return is_end ? order <= 0 : order < 0;
  };
  return std::ranges::partition_point(partition, is_before) - partition.begin();
}

Frame Window::frame(Partition partition, size_t position, Arena& arena) const {
  const auto edge = [&](Value offset, bool is_end) -> size_t {
    if (offset.is_missing()) {
      return is_end ? partition.size() : 0;
    }
    if (range_path_) {
      return search(partition, partition[position], offset, is_end, arena);
    }
    const __int128 place = __int128{offset.as_integer()} + position + (is_end ? 1 : 0);
    return static_cast<size_t>(std::clamp<__int128>(place, 0, partition.size()));
  };
  return {edge(lower_, false), edge(upper_, true)};
}

const expr::Path& only_sort_path(const expr::SortOrder& order, std::string_view function) {
  if (order.parts().size() != 1 || order.parts().front().metadata) {
    fail(Code{5371602}, "{} needs a sortBy with exactly one field", function);
  }
  return order.parts().front().path;
}

}  // namespace sheaf::query
