#include "query/stream.h"

#include "query/gather.h"

namespace sheaf::query {
namespace {

/// All the time that this thread has given to stages.
thread_local int64_t timed_nanoseconds = 0;
/// Those of the innermost stage that this thread is timing.
thread_local Counters* running_counters = nullptr;

}  // namespace

void StageTimer::start() {
  timed_before_ = timed_nanoseconds;
  outer_ = std::exchange(running_counters, counters_);
  elapsed_.emplace();
}

void StageTimer::stop() {
  const int64_t own = elapsed_->nanoseconds() - (timed_nanoseconds - timed_before_);
  timed_nanoseconds += own;
  running_counters = outer_;
  counters_->add(Counter::kNanoseconds, own);
}

Stream::Stream(const Stage& stage, Execution& execution, StreamPointer input)
    : stage_(stage),
      execution_(execution),
      input_(std::move(input)),
      counters_(execution.counters_of(stage)),
      credited_(counters_ != nullptr ? counters_ : running_counters) {}

bool Stream::next(Batch& batch, size_t wanted) {
  const StageTimer timer(counters_);
  do {
    batch.clear();
    execution_.interrupt().check();
    finished_ = finished_ || !produce(batch, wanted);
  } while (batch.rows.empty() && !finished_);
  if (counters_ != nullptr) {
    counters_->add(Counter::kReturned, batch.rows.size());
  }
  return !batch.rows.empty();
}

std::optional<uint64_t> Stream::count() {
  const StageTimer timer(counters_);
  const std::optional<uint64_t> rows = count_quickly();
  if (rows && counters_ != nullptr) {
    counters_->add(Counter::kReturned, *rows);
  }
  return rows;
}

uint64_t Stream::remaining() {
  return stage_.flow() == Stage::Flow::kEachRow ? input_->remaining() : 0;
}

StreamPointer Stream::carve(uint64_t rows) {
  return stage_.open(input_->carve(rows), execution_);
}

void Stream::suspend() {
  if (input_) {
    input_->suspend();
  }
}

void Stream::note(Counter counter, uint64_t amount) const {
  if (amount > 0) {
    if (counter == Counter::kSpilledBytes && !execution_.may_spill) {
      fail(Code::kQueryExceededMemoryLimitNoDiskUseAllowed,
           "{} needs more memory than its budget, and allowDiskUse is false", stage_.name());
    }
    execution_.totals.add(counter, amount);
    if (credited_ != nullptr) {
      credited_->add(counter, amount);
    }
  }
}

StreamPointer open_plan(const Plan& plan, Execution& execution, StreamPointer input) {
  StreamPointer stream = std::move(input);
  for (const Step& step : plan) {
    if (step.stage->flow() == Stage::Flow::kSerial) {
      stream = gather(std::move(stream));
    }
    stream = step.stage->open(std::move(stream), execution);
  }
  return gather(std::move(stream));
}

}  // namespace sheaf::query
