#include "query/access/combine.h"

#include "query/access/record_set.h"
#include "query/stream.h"

namespace sheaf::query {
namespace {

class UnionStream : public Stream {
 public:
  using Stream::Stream;

 private:
  bool produce(Batch& batch, size_t wanted) override {
    const std::span<const Plan> branches = stage_.branches();
    if (!input_ || input_->is_finished()) {
      input_ = open_plan(branches[opened_++], execution_);
    }
    input_->next(batch, wanted);
    std::erase_if(batch.rows, [&](const Row& row) { return !seen_.insert(row.id); });
    return opened_ < branches.size() || !input_->is_finished();
  }

  size_t opened_ = 0;
  RecordSet seen_;
};

class IntersectionStream : public Stream {
 public:
  using Stream::Stream;

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (!input_) {
      open_plan(stage_.branches().front(), execution_)->for_each_row([&](const Row& row) {
        allowed_.insert(row.id);
      });
      input_ = open_plan(stage_.branches().back(), execution_);
    }
    input_->next(batch, wanted);
    std::erase_if(batch.rows, [&](const Row& row) { return !allowed_.contains(row.id); });
    return !input_->is_finished();
  }

  RecordSet allowed_;
};

}  // namespace

StreamPointer UnionStage::open(StreamPointer /*input*/, Execution& execution) const {
  return std::make_unique<UnionStream>(*this, execution);
}

StreamPointer IntersectionStage::open(StreamPointer /*input*/, Execution& execution) const {
  return std::make_unique<IntersectionStream>(*this, execution);
}

}  // namespace sheaf::query
