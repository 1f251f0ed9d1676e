#include "query/gather.h"

#include <algorithm>
#include <deque>
#include <exception>

namespace sheaf::query {
namespace {

/// More pieces than threads even out the threads' shares of a round.
constexpr size_t kPiecesPerThread = 4;
/// The largest piece, in multiples of `Tuning::rows_per_thread`.
constexpr uint64_t kLargestPiece = 16;

/// Not part of any plan: it gives the stream a stage that nobody watches.
class GatherStage : public Stage {
 public:
  GatherStage() : Stage("GATHER") {}
  StreamPointer open(StreamPointer input, Execution& execution) const override;
};

/// A stretch of the input, with the rows that have been made of it ahead of time.
struct Piece {
  StreamPointer stream;
  Batch ready;
  /// Thrown only once the consumer has come this far, as it would be on one thread.
  std::exception_ptr error;

  bool is_exhausted() const { return ready.rows.empty() && !error && stream->is_finished(); }

  void read_ahead() {
    const size_t wanted = stream->execution().tuning.batch_rows;
    Batch made = std::move(ready);
    try {
      for (Batch batch;
           !error && made.arena.size() < Batch::kBytes && stream->next(batch, wanted);) {
        for (const Row& row : batch.rows) {
          made.add_copy(row);
        }
      }
    } catch (const Error&) {
      error = std::current_exception();
    }
    ready = std::move(made);
  }
};

class GatherStream : public Stream {
 public:
  GatherStream(const Stage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), piece_rows_(execution.tuning.rows_per_thread) {}

  void suspend() override {
    Stream::suspend();
    if (first_) {
      first_->suspend();
    }
    for (const Piece& piece : pieces_) {
      piece.stream->suspend();
    }
  }

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (!first_) {
      first_ = input_->carve(piece_rows_);
    }
    if (first_->next(batch, wanted)) {
      return true;
    }
    while (!pieces_.empty() && pieces_.front().is_exhausted()) {
      pieces_.pop_front();
    }
    if (pieces_.empty() || (pieces_.front().ready.rows.empty() && !pieces_.front().error)) {
      return run_round();
    }
    if (pieces_.front().ready.rows.empty()) {
      std::rethrow_exception(pieces_.front().error);
    }
    std::swap(batch, pieces_.front().ready);
    return true;
  }

  std::optional<uint64_t> count_quickly() override { return input_->count(); }

  bool run_round() {
    const Tuning& tuning = execution_.tuning;
    const size_t count = rounds_++ == 0 ? tuning.threads : tuning.threads * kPiecesPerThread;
    while (pieces_.size() < count && input_->remaining() > 0) {
      pieces_.push_back({input_->carve(piece_rows_)});
    }
    if (Counters* counters = input_->counters()) {
      counters->raise_to(Counter::kThreads, std::min(tuning.threads, pieces_.size()));
    }
    run_in_parallel(pieces_.size(), [&](size_t piece) { pieces_[piece].read_ahead(); });
    // A piece that gives more than a batch has to wait for the consumer, and holds up the others.
    const bool all_finished = std::ranges::all_of(
        pieces_, [](const Piece& piece) { return piece.stream->is_finished(); });
    piece_rows_ = all_finished ? std::min(piece_rows_ * 2, tuning.rows_per_thread * kLargestPiece)
                               : std::max<uint64_t>(piece_rows_ / 2, 1);
    return !pieces_.empty();
  }

  StreamPointer first_;
  std::deque<Piece> pieces_;
  uint64_t piece_rows_;
  size_t rounds_ = 0;
};

StreamPointer GatherStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<GatherStream>(*this, execution, std::move(input));
}

}  // namespace

StreamPointer gather(StreamPointer input) {
  static const GatherStage stage;
  Execution& execution = input->execution();
  if (execution.tuning.threads == 1 || input->remaining() < 3 * execution.tuning.rows_per_thread) {
    return input;
  }
  return stage.open(std::move(input), execution);
}

}  // namespace sheaf::query
