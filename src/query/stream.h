#pragma once

#include <optional>
#include <vector>

#include "base/clock.h"
#include "query/execution.h"
#include "query/stage.h"

namespace sheaf::query {

/// A document with its record id and scores. Below a FETCH the document may still be empty.
using Row = index::Hit;

struct Batch {
  /// Past this, a stream that builds documents ends the batch early.
  static constexpr size_t kBytes = limits::kMebibyte;

  std::vector<Row> rows;
  /// For documents that the rows cannot borrow from elsewhere.
  Arena arena;

  bool is_full(size_t wanted) const { return rows.size() >= wanted || arena.size() >= kBytes; }
  void add_copy(Row row) {
    row.document = row.document.copy_to(arena);
    rows.push_back(row);
  }
  void clear() {
    rows.clear();
    arena.clear();
  }
};

/// Adds the time for which it lives to a stage's own, less that of the timers within it.
class StageTimer {
 public:
  /// Does nothing for null.
  explicit StageTimer(Counters* counters) : counters_(counters) {
    if (counters_ != nullptr) {
      start();
    }
  }
  StageTimer(const StageTimer&) = delete;
  StageTimer& operator=(const StageTimer&) = delete;
  ~StageTimer() {
    if (counters_ != nullptr) {
      stop();
    }
  }

 private:
  void start();
  void stop();

  Counters* counters_;
  std::optional<Stopwatch> elapsed_;
  int64_t timed_before_ = 0;
  Counters* outer_ = nullptr;
};

/// A running stage, from which its consumer pulls batches. One thread uses it at a time.
class Stream {
 public:
  Stream(const Stage& stage, Execution& execution, StreamPointer input = nullptr);
  virtual ~Stream() = default;

  /// Replaces `batch` with the next rows, and says whether there were any. `wanted` is how many the
  /// caller can use; it may get more. They are valid until the next call on this stream.
  bool next(Batch& batch, size_t wanted);
  /// Whether it is known that no more rows will come.
  bool is_finished() const { return finished_; }

  /// Calls `visit` with every row that is left.
  template <typename Visit>
  void for_each_row(Visit&& visit) {
    for (Batch batch; next(batch, execution_.tuning.batch_rows);) {
      for (const Row& row : batch.rows) {
        visit(row);
      }
    }
  }

  /// How many rows it would give, if it can tell without making them. Only before any other call.
  std::optional<uint64_t> count();

  /// How many of the source's rows are left to carve; 0 if the stream cannot be divided.
  virtual uint64_t remaining();
  /// Takes the next `rows` of them, or all that are left, off this stream into one of their own.
  /// A stream is either carved or read, never both.
  virtual StreamPointer carve(uint64_t rows);

  /// Lets go of everything that it borrows from the transaction, which is about to end.
  virtual void suspend();

  /// Counts work for the statement and, under explain, for the stage. Thread-safe.
  /// Throws for spilled bytes if the statement may not spill.
  void note(Counter counter, uint64_t amount) const;
  Counters* counters() const { return counters_; }
  Execution& execution() const { return execution_; }

 protected:
  /// Adds rows, perhaps none, to an empty batch. Returns false if no more will follow them.
  /// The work of one call must be bounded, or else it must check the interrupt.
  virtual bool produce(Batch& batch, size_t wanted) = 0;
  virtual std::optional<uint64_t> count_quickly() { return std::nullopt; }

  const Stage& stage_;
  Execution& execution_;
  StreamPointer input_;
  Counters* counters_;

 private:
  /// Its own counters or, in a sub-plan, those of the stage that runs it.
  Counters* credited_;
  bool finished_ = false;
};

/// What one thread needs to evaluate expressions on rows.
class Evaluator {
 public:
  explicit Evaluator(const Execution& execution)
      : context_{.arena = &arena_, .interrupt = &execution.interrupt()} {}
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// Frees the values computed so far, and gives the context for `row`.
  expr::Context& begin(const Row& row = {}) {
    if (arena_.size() > 0) {
      arena_.clear();
    }
    context_.metadata = row.metadata;
    return context_;
  }
  expr::Context& context() { return context_; }

 private:
  Arena arena_;
  expr::Context context_;
};

/// Opens every stage of `plan`, which must outlive the stream. Rows come in the order of one
/// thread, however many work. `input` feeds a plan that starts with no source.
StreamPointer open_plan(const Plan& plan, Execution& execution, StreamPointer input = nullptr);

}  // namespace sheaf::query
