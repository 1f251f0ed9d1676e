#include <algorithm>
#include <array>

#include "expr/accumulator.h"
#include "query/window/window_function.h"

namespace sheaf::query {
namespace {

using bson::Value;

/// The states of these hold every value of a frame, so keeping one for each suffix would not pay.
constexpr std::array<std::string_view, 6> kGathering{"$addToSet",   "$concatArrays", "$median",
                                                     "$percentile", "$push",         "$setUnion"};

/// An accumulator over a frame that only moves forward, at a constant cost for each step.
///
/// The frame is split at `middle_`. The documents after it are added to one state as they enter.
/// Those before it have a state for each suffix, so that they leave without any work.
class SlidingAccumulation {
 public:
  SlidingAccumulation(const expr::Accumulator& accumulator, bool keeps_suffixes,
                      Partition partition)
      : accumulator_(accumulator), keeps_suffixes_(keeps_suffixes), partition_(partition) {}

  Value over(Frame frame, expr::Context& context) {
    if (!states_ || frame.first > middle_) {
      restart(frame, context);
    }
    for (; end_ < frame.end; ++end_) {
      states_->accumulate(kEntered, partition_[end_], context);
    }
    if (frame.first == middle_) {
      return states_->result(kEntered, context);
    }
    const size_t whole = add_state(context);
    states_->merge(whole, *states_, middle_ - frame.first);
    states_->merge(whole, *states_, kEntered);
    return states_->result(whole, context);
  }

 private:
  static constexpr size_t kEntered = 0;

  size_t add_state(expr::Context& context) {
    states_->add_group(Value::null(), context);
    return count_++;
  }

  /// State `n` comes to hold the last `n` documents before the middle.
  void restart(Frame frame, expr::Context& context) {
    const bool splits = keeps_suffixes_ && states_;
    states_ = accumulator_.make_states();
    count_ = 0;
    add_state(context);
    end_ = middle_ = splits ? frame.end : frame.first;
    for (size_t position = middle_; position > frame.first; --position) {
      const size_t suffix = add_state(context);
      states_->accumulate(suffix, partition_[position - 1], context);
      if (suffix > 1) {
        states_->merge(suffix, *states_, suffix - 1);
      }
    }
  }

  const expr::Accumulator& accumulator_;
  bool keeps_suffixes_;
  Partition partition_;
  std::shared_ptr<expr::GroupStates> states_;
  size_t count_ = 0;
  size_t middle_ = 0;
  size_t end_ = 0;
};

}  // namespace

WindowFunction parse_accumulation(const WindowCall& call) {
  const expr::AccumulatorPointer accumulator = expr::parse_accumulator(call.function, call.scope);
  accumulator->add_dependencies(call.needs);
  const bool keeps_suffixes = !std::ranges::contains(kGathering, call.function.name);
  const Window window(call.window, call.order, call.scope);
  // Where documents leave the window, MongoDB gives a sum the narrowest type of integer that holds
  // it.
  const bool narrows = call.function.name == "$sum" && window.has_start();
  return [=](Partition partition, expr::Context& /*context*/) -> Column {
    return [&window, partition, narrows,
            sliding = SlidingAccumulation(*accumulator, keeps_suffixes, partition)](
               size_t position, expr::Context& context) mutable {
      const Value result = sliding.over(window.frame(partition, position, *context.arena), context);
      return narrows && result.is_integer() ? Value::integer(result.as_integer()) : result;
    };
  };
}

}  // namespace sheaf::query
