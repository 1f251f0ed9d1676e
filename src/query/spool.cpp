#include "query/spool.h"

#include "query/row_codec.h"

namespace sheaf::query {
namespace {

/// Not part of any plan: it gives a stream a stage that nobody watches.
class ReplayStage : public Stage {
 public:
  ReplayStage() : Stage("REPLAY", {}, Flow::kSource) {}
  StreamPointer open(StreamPointer input, Execution& /*execution*/) const override { return input; }
};

/// A stream of what `Fill` adds to each batch, until it says that there is no more.
template <typename Fill>
class ReplayStream : public Stream {
 public:
  ReplayStream(Execution& execution, Fill fill) : Stream(stage(), execution), fill_(fill) {}

 private:
  static const Stage& stage() {
    static const ReplayStage stage;
    return stage;
  }

  bool produce(Batch& batch, size_t wanted) override {
    while (!batch.is_full(wanted)) {
      if (!fill_(batch)) {
        return false;
      }
    }
    return true;
  }

  Fill fill_;
};

template <typename Fill>
StreamPointer make_stream(Execution& execution, Fill fill) {
  return std::make_unique<ReplayStream<Fill>>(execution, fill);
}

}  // namespace

void Spool::add(const Row& row) {
  if (held_.arena.size() + held_.rows.size() * sizeof(Row) < budget_) {
    held_.add_copy(row);
    return;
  }
  if (!file_) {
    file_.emplace();
  }
  bytes_.clear();
  append_row(bytes_, row);
  file_->append(bytes_);
}

void Spool::rewind() {
  position_ = 0;
  if (!file_) {
    return;
  }
  if (!std::exchange(is_sealed_, true)) {
    file_->seal();
    owner_.note(Counter::kSpilledBytes, file_->size());
  }
  file_->rewind();
}

const Row* Spool::next() {
  if (position_ < held_.rows.size()) {
    return &held_.rows[position_++];
  }
  std::string_view bytes;
  if (!file_ || !file_->read(bytes)) {
    return nullptr;
  }
  current_ = decode_row(bytes);
  return &current_;
}

StreamPointer Spool::replay() {
  rewind();
  return make_stream(owner_.execution(), [this](Batch& batch) {
    const Row* row = next();
    if (row != nullptr) {
      row == &current_ ? batch.add_copy(*row) : batch.rows.push_back(*row);
    }
    return row != nullptr;
  });
}

StreamPointer stream_of(std::span<const bson::View> documents, Execution& execution) {
  return make_stream(execution, [documents](Batch& batch) mutable {
    if (!documents.empty()) {
      batch.rows.push_back({documents.front()});
      documents = documents.subspan(1);
    }
    return !documents.empty();
  });
}

}  // namespace sheaf::query
