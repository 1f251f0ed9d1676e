#include "query/window/window_function.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/table.h"
#include "bson/options.h"
#include "expr/number.h"

namespace sheaf::query {
namespace {

using bson::Type;
using bson::Value;
using bson::View;
using expr::add;
using expr::Context;
using expr::divide;
using expr::multiply;
using expr::subtract;

/// A function of which each partition gets a fresh copy, with whatever state it has captured.
template <typename Step>
WindowFunction stepwise(const Step& step) {
  return [step](Partition partition, Context& /*context*/) -> Column {
    return [step = step, partition](size_t position, Context& context) mutable {
      return step(partition, position, context);
    };
  };
}

void refuse_window(const WindowCall& call, bool needs_order = true) {
  if (call.window.is_present() || (needs_order && call.order.empty())) {
    fail(Code::kFailedToParse, "{} takes no window{}", call.function.name,
         needs_order ? ", and needs a sortBy" : "");
  }
}

bson::Options options_of(const WindowCall& call, std::initializer_list<std::string_view> names) {
  return bson::Options::of(call.function.value, call.function.name).allow(names);
}

Value constant_of(Value specification, const WindowCall& call) {
  const std::optional<Value> value = call.parse(specification)->constant();
  if (!value) {
    fail(Code::kFailedToParse, "{} needs a constant there", call.function.name);
  }
  return *value;
}

enum class Ties { kCountAll, kShareAndSkip, kShare };

template <Ties ties>
WindowFunction parse_rank(const WindowCall& call) {
  options_of(call, {});
  refuse_window(call);
  if (ties != Ties::kCountAll) {
    only_sort_path(call.order, call.function.name);
  }
  return stepwise([&order = call.order, previous = std::string(), rank = int64_t{0}](
                      Partition partition, size_t position, Context& context) mutable {
    std::string key;
    order.append_key(key, partition[position], context);
    if (ties == Ties::kCountAll || key != previous) {
      rank = ties == Ties::kShare ? rank + 1 : static_cast<int64_t>(position) + 1;
    }
    previous = std::move(key);
    return Value::integer(rank);
  });
}

WindowFunction parse_shift(const WindowCall& call) {
  const bson::Options options = options_of(call, {"output", "by", "default"});
  refuse_window(call);
  const auto output = call.parse(options.required("output"));
  const int64_t distance = options.required("by").to_exact_integer().value_or(INT64_MAX);
  if (distance != static_cast<int32_t>(distance)) {
    fail(Code::kFailedToParse, "the 'by' of $shift must be a 32-bit integer");
  }
  const Value otherwise =
      options.has("default") ? constant_of(options["default"], call) : Value::null();
  return stepwise([=](Partition partition, size_t position, Context& context) {
    const size_t other = position + distance;
    const Value value =
        other < partition.size() ? output->evaluate(partition[other], context) : Value();
    return value.is_present() ? value : otherwise;
  });
}

WindowFunction parse_last_observation(const WindowCall& call) {
  refuse_window(call, false);
  return stepwise([input = call.parse(call.function.value), last = bson::OwnedValue(Value::null())](
                      Partition partition, size_t position, Context& context) mutable {
    if (const Value value = input->evaluate(partition[position], context); !value.is_nullish()) {
      last.assign(value);
    }
    return last.get();
  });
}

WindowFunction parse_moving_average(const WindowCall& call) {
  const bson::Options options = options_of(call, {"input", "N", "alpha"});
  refuse_window(call);
  const int64_t span = options["N"].to_exact_integer().value_or(0);
  const double alpha = options.number("alpha").value_or(0);
  if (options.has("N") == options.has("alpha") || !(span > 0 || (alpha > 0 && alpha < 1))) {
    fail(Code::kFailedToParse,
         "$expMovingAvg takes a positive whole N, or an alpha between 0 and 1");
  }
  Arena& arena = *call.scope.arena;
  const Value weight = span > 0 ? divide(2, add(expr::to_decimal(span), 1, arena), arena)
                                : expr::decimal_value(expr::to_decimal(options["alpha"]), arena);
  return stepwise([input = call.parse(options.required("input")), weight, is_decimal = false,
                   average = bson::OwnedValue()](Partition partition, size_t position,
                                                 Context& context) mutable {
    Arena& arena = *context.arena;
    if (const Value value = input->evaluate(partition[position], context); value.is_number()) {
      is_decimal |= value.is(Type::kDecimal);
      average.assign(average.get().is_missing()
                         ? expr::decimal_value(expr::to_decimal(value), arena)
                         : add(multiply(value, weight, arena),
                               multiply(average.get(), subtract(1, weight, arena), arena), arena));
    }
    const Value result = average.get();
    return result.is_missing() ? Value::null() : (is_decimal ? result : result.to_double());
  });
}

/// A curve whose x is the field that the partition is sorted by, and whose y is an expression.
class Curve {
 public:
  Curve(const WindowCall& call, Value input)
      : name_(call.function.name), x_(only_sort_path(call.order, name_)), y_(call.parse(input)) {}

  /// A date counts as its milliseconds.
  Value x(View document) const { return number(x_.find_without_arrays(document)); }
  Value y(View document, Context& context) const { return y_->evaluate(document, context); }
  bool is_over_time(View document) const { return x_.find_without_arrays(document).is_date(); }

  Value number(Value value) const {
    if (!value.is_number() && !value.is_date()) {
      fail(Code::kTypeMismatch, "{} needs numbers or dates, not {}", name_,
           type_name(value.type()));
    }
    return value.is_date() ? value.as_date() : value;
  }

  Value run(View from, View to, Arena& arena) const { return subtract(x(to), x(from), arena); }
  Value rise(View from, View to, Context& context) const {
    return subtract(number(y(to, context)), number(y(from, context)), *context.arena);
  }

 private:
  std::string_view name_;
  expr::Path x_;
  expr::ExpressionPointer y_;
};

WindowFunction parse_linear_fill(const WindowCall& call) {
  const Curve curve(call, call.function.value);
  refuse_window(call);
  return stepwise([curve, before = std::optional<View>(), after = size_t{0}](
                      Partition partition, size_t position, Context& context) mutable {
    Arena& arena = *context.arena;
    const View document = partition[position];
    if (position > 0 && !curve.run(partition[position - 1], document, arena).is_truthy()) {
      fail(Code{6050106}, "$linearFill needs sort values that do not repeat");
    }
    curve.x(document);
    if (const Value value = curve.y(document, context); !value.is_nullish()) {
      before = document;
      return curve.number(value.is_date() ? Value() : value);
    }
    after = std::max(after, position);
    while (after < partition.size() && curve.y(partition[after], context).is_nullish()) {
      ++after;
    }
    if (!before || after == partition.size()) {
      return Value::null();
    }
    const Value slope = divide(curve.rise(*before, partition[after], context),
                               curve.run(*before, partition[after], arena), arena);
    return add(curve.y(*before, context),
               multiply(slope, curve.run(*before, document, arena), arena), arena);
  });
}

/// The curve of `$derivative` and `$integral`, with the unit that its x is measured in.
class MeasuredCurve : public Curve {
 public:
  MeasuredCurve(const WindowCall& call, const bson::Options& options)
      : Curve(call, options.required("input")) {
    if (const auto unit = options.string("unit")) {
      unit_ = expr::milliseconds_in(expr::parse_time_unit(*unit));
      if (!unit_) {
        fail(Code{5490710}, "the unit of {} must be 'week' or shorter", call.function.name);
      }
    }
  }

  Value span(View from, View to, Arena& arena) const {
    if (is_over_time(from) != unit_.has_value() || is_over_time(to) != unit_.has_value()) {
      fail(Code{5624900}, "a unit must be given when sorting by dates, and only then");
    }
    return divide(run(from, to, arena), unit_.value_or(1), arena);
  }

  Value empty_area() const { return unit_ ? Value(0.0) : Value(0); }

 private:
  std::optional<int64_t> unit_;
};

WindowFunction parse_derivative(const WindowCall& call) {
  const MeasuredCurve curve(call, options_of(call, {"input", "unit"}));
  if (call.window.is_missing()) {
    fail(Code::kFailedToParse, "$derivative needs a window");
  }
  return stepwise([curve, window = Window(call.window, call.order, call.scope)](
                      Partition partition, size_t position, Context& context) {
    const Frame frame = window.frame(partition, position, *context.arena);
    if (frame.empty()) {
      return Value::null();
    }
    const Value span = curve.span(partition[frame.first], partition[frame.end - 1], *context.arena);
    const Value rise = curve.rise(partition[frame.first], partition[frame.end - 1], context);
    return span.is_truthy() ? divide(rise, span, *context.arena) : Value::null();
  });
}

/// Folds each frame with a copy of `empty`, and starts again only when the frame's start moves.
template <typename Fold>
WindowFunction fold_frames(const WindowCall& call, const Fold& empty) {
  return stepwise(
      [window = Window(call.window, call.order, call.scope), empty, fold = empty, folded = Frame{}](
          Partition partition, size_t position, Context& context) mutable {
        const Frame frame = window.frame(partition, position, *context.arena);
        if (frame.first != folded.first) {
          context.check_interrupt();
          fold = empty;
          folded = {frame.first, frame.first};
        }
        for (; folded.end < frame.end; ++folded.end) {
          fold.add(partition[folded.end], context);
        }
        return fold.result(*context.arena);
      });
}

/// By the trapezoid rule.
struct Integral {
  void add(View document, Context& context) {
    Arena& arena = *context.arena;
    const View from = previous.value_or(document);
    const Value heights = expr::add(curve->number(curve->y(from, context)),
                                    curve->number(curve->y(document, context)), arena);
    const Value width = curve->span(from, document, arena);
    area.add(previous ? divide(multiply(heights, width, arena), 2, arena) : curve->empty_area());
    previous = document;
  }
  Value result(Arena& arena) const { return previous ? area.total(arena) : Value::null(); }

  std::shared_ptr<const MeasuredCurve> curve;
  std::optional<View> previous;
  expr::Sum area;
};

WindowFunction parse_integral(const WindowCall& call) {
  return fold_frames(
      call, Integral{std::make_shared<MeasuredCurve>(call, options_of(call, {"input", "unit"}))});
}

/// By Welford's method.
struct Covariance {
  void add(View document, Context& context) {
    const Value pair = input->evaluate(document, context);
    const View items = pair.is_array() && pair.as_view().count() == 2 ? pair.as_view() : View();
    if (items.at(0).is_number() && items.at(1).is_number()) {
      is_decimal |= items.at(0).is(Type::kDecimal) || items.at(1).is(Type::kDecimal);
      const double distance = items.at(0).to_double() - mean_x;
      count += 1;
      mean_x += distance / count;
      mean_y += (items.at(1).to_double() - mean_y) / count;
      products += distance * (items.at(1).to_double() - mean_y);
    }
  }

  Value result(Arena& arena) const {
    if (count <= lost_degrees) {
      return Value::null();
    }
    const double covariance = products / (count - lost_degrees);
    return is_decimal ? expr::decimal_value(expr::to_decimal(covariance), arena) : covariance;
  }

  expr::ExpressionPointer input;
  double lost_degrees;
  double count = 0;
  double mean_x = 0;
  double mean_y = 0;
  double products = 0;
  bool is_decimal = false;
};

/// Of one number in a frame whose start can move, MongoDB gives the integer 0.
WindowFunction parse_population_deviation(const WindowCall& call) {
  if (!Window(call.window, call.order, call.scope).has_start()) {
    return parse_accumulation(call);
  }
  const auto of_sample = parse_accumulation(
      {{"$stdDevSamp", call.function.value}, call.window, call.order, call.scope, call.needs});
  return [of_sample, of_population = parse_accumulation(call)](Partition partition,
                                                               Context& start) -> Column {
    return [sample = of_sample(partition, start), population = of_population(partition, start)](
               size_t position, Context& context) {
      const Value deviation = population(position, context);
      return sample(position, context).is_null() && deviation.is_identical_to(0.0) ? 0 : deviation;
    };
  };
}

template <int lost_degrees>
WindowFunction parse_covariance(const WindowCall& call) {
  return fold_frames(call, Covariance{call.parse(call.function.value), lost_degrees});
}

WindowFunction parse_scaler(const WindowCall& call) {
  const bson::Options options = options_of(call, {"input", "min", "max"});
  const Value low = options.has("min") ? constant_of(options["min"], call) : 0;
  const Value high = options.has("max") ? constant_of(options["max"], call) : 1;
  if (options.has("min") != options.has("max") || !low.is_number() || !high.is_number() ||
      bson::compare(low, high) >= 0) {
    fail(Code::kFailedToParse, "$minMaxScaler takes a min below a max, or neither");
  }
  const auto extreme = [&](std::string_view name) {
    return parse_accumulation(
        {{name, options.required("input")}, call.window, call.order, call.scope, call.needs});
  };
  return [low, high, least = extreme("$min"), greatest = extreme("$max"),
          input = call.parse(options["input"])](Partition partition, Context& start) -> Column {
    return [=, least = least(partition, start), greatest = greatest(partition, start)](
               size_t position, Context& context) {
      Arena& arena = *context.arena;
      const Value value = input->evaluate(partition[position], context);
      const Value floor = least(position, context);
      const Value ceiling = greatest(position, context);
      if (!value.is_number() || !floor.is_number() || !ceiling.is_number()) {
        fail(Code::kTypeMismatch,
             "$minMaxScaler needs numbers, and a window that holds the document");
      }
      if (bson::equal(floor, ceiling)) {
        return low;
      }
      const Value share =
          divide(subtract(value, floor, arena), subtract(ceiling, floor, arena), arena);
      return add(multiply(share, subtract(high, low, arena), arena), low, arena);
    };
  };
}

struct Definition {
  std::string_view name;
  WindowFunction (*parse)(const WindowCall&);
};

constexpr std::array kFunctions{
    Definition{"$covariancePop", parse_covariance<0>},
    Definition{"$covarianceSamp", parse_covariance<1>},
    Definition{"$denseRank", parse_rank<Ties::kShare>},
    Definition{"$derivative", parse_derivative},
    Definition{"$documentNumber", parse_rank<Ties::kCountAll>},
    Definition{"$expMovingAvg", parse_moving_average},
    Definition{"$integral", parse_integral},
    Definition{"$linearFill", parse_linear_fill},
    Definition{"$locf", parse_last_observation},
    Definition{"$minMaxScaler", parse_scaler},
    Definition{"$rank", parse_rank<Ties::kShareAndSkip>},
    Definition{"$shift", parse_shift},
    Definition{"$stdDevPop", parse_population_deviation},
};
static_assert(names_are_unique(kFunctions));

}  // namespace

WindowFunction parse_window_function(const WindowCall& call) {
  const Definition* known = find_by_name(kFunctions, call.function.name);
  return known != nullptr ? known->parse(call) : parse_accumulation(call);
}

std::vector<std::string_view> window_function_names() {
  return {std::from_range, std::views::transform(kFunctions, &Definition::name)};
}

}  // namespace sheaf::query
