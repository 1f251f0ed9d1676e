#pragma once

#include "query/stream.h"

namespace sheaf::query {

/// Reads a stream one row at a time, and can stop between any two.
class RowReader {
 public:
  explicit RowReader(Stream& stream) : stream_(stream) {}

  /// The row at hand, or null at the end. If that takes a new batch, which is asked for `wanted`
  /// rows, all earlier rows become invalid.
  const Row* peek(size_t wanted) {
    if (!has_buffered()) {
      position_ = 0;
      if (!stream_.next(batch_, wanted)) {
        return nullptr;
      }
    }
    return &batch_.rows[position_];
  }
  void pop() { ++position_; }

  /// Whether `peek` can answer from the batch at hand.
  bool has_buffered() const { return position_ < batch_.rows.size(); }
  bool is_finished() const { return !has_buffered() && stream_.is_finished(); }

  /// Copies the rows that are left of the batch, which moves them, and suspends the stream.
  void suspend();

 private:
  Stream& stream_;
  Batch batch_;
  size_t position_ = 0;
};

/// The stream of a stage that makes none, one or many rows of each that it takes.
class ExpandingStream : public Stream {
 public:
  ExpandingStream(const Stage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), evaluator_(execution), reader_(*input_) {}

  void suspend() override { reader_.suspend(); }

 protected:
  /// Adds the results of `row`, which may borrow from it, to `batch`. It may return false once
  /// `batch.is_full(wanted)`, and is then called with the same row again, perhaps after a
  /// `suspend`.
  virtual bool expand(const Row& row, Batch& batch, size_t wanted) = 0;

  /// Adds what `builder_` holds as a row with the id and scores of `source`, and clears it.
  void emit(const Row& source, Batch& batch) {
    batch.rows.push_back({builder_.finish(batch.arena), source.id, source.metadata});
    builder_.clear();
  }

  Evaluator evaluator_;
  bson::Builder builder_;

 private:
  bool produce(Batch& batch, size_t wanted) override;

  RowReader reader_;
};

}  // namespace sheaf::query
