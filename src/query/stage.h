#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "expr/path.h"

namespace sheaf::query {

class Execution;
class Stage;
class Stream;
using StagePointer = std::shared_ptr<const Stage>;
using StreamPointer = std::unique_ptr<Stream>;
using Pipeline = std::vector<StagePointer>;

/// What the planner expects of a stage and of everything below it.
struct Estimate {
  double rows = 0;
  /// Total work, in about microseconds of one core.
  double cost = 0;
};

struct Step {
  StagePointer stage;
  Estimate estimate;
};

/// Stages that are ready to run, from the source on.
using Plan = std::vector<Step>;

/// One operator of a query. It is immutable and shared between threads: whatever changes while it
/// runs lives in the streams that it opens. The defaults below are always safe.
class Stage {
 public:
  /// How a stage takes its input, which decides where threads can work.
  enum class Flow {
    /// It needs every row, in order, on one thread.
    kSerial,
    /// It treats each row alone, so any part of the input may go through a stream of its own.
    kEachRow,
    /// It divides its input among threads itself; see `Shares`.
    kShares,
    /// It has no input.
    kSource,
  };

  /// `name` is a pipeline's word for it ("$group"), or explain's if only the planner makes it.
  explicit Stage(std::string_view name, bson::Value specification = {}, Flow flow = Flow::kSerial)
      : name_(name), specification_(specification), flow_(flow) {}
  virtual ~Stage() = default;

  std::string_view name() const { return name_; }
  bson::Value specification() const { return specification_; }
  Flow flow() const { return flow_; }

  /// `input` is null for a source. The stream must not outlive this stage.
  virtual StreamPointer open(StreamPointer input, Execution& execution) const = 0;

  /// Turns what later stages read of its output into what it and they read of its input.
  virtual void add_needs(expr::Dependencies& needed) const { needed.whole_document = true; }
  /// Whether a filter on `path` keeps the same results if it runs before this stage instead.
  virtual bool lets_filter_pass(std::string_view /*path*/) const { return false; }
  /// Whether it gives exactly one row for each that it takes, whatever the others are.
  virtual bool is_one_to_one() const { return false; }
  virtual double estimate_rows(double input_rows) const { return input_rows; }

  /// A stage to run in its place, made for about so many rows and for what `later` stages read.
  /// Null if it has no choice to make.
  virtual StagePointer specialise(double /*input_rows*/,
                                  std::span<const StagePointer> /*later*/) const {
    return nullptr;
  }

  /// Its name in explain's tree. Empty for one that is listed among `stages` instead.
  virtual std::string_view plan_name() const { return name_.starts_with('$') ? "" : name_; }
  /// Appends its own fields of explain.
  virtual void describe(bson::Builder& /*output*/) const {}
  /// The plans that it runs in place of an input.
  virtual std::span<const Plan> branches() const { return {}; }

 private:
  std::string_view name_;
  bson::Value specification_;
  Flow flow_;
};

/// `stage` as a Kind, or null.
template <typename Kind>
const Kind* as(const StagePointer& stage) {
  return dynamic_cast<const Kind*>(stage.get());
}

/// For `add_needs` of a stage whose output has only the fields that it computes.
inline void forget_fields(expr::Dependencies& needed) {
  needed.paths.clear();
  needed.whole_document = false;
}

/// What `stages` read of their input, if their output is read whole.
expr::Dependencies needs_of(std::span<const StagePointer> stages);

}  // namespace sheaf::query
