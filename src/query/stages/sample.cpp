#include "query/stages/sample.h"

#include <queue>

#include "bson/options.h"
#include "expr/number.h"
#include "query/sorted_rows.h"

namespace sheaf::query {
namespace {

/// Draws a random number for each row, and gives the rows with the least.
class SampleStream : public Stream {
 public:
  SampleStream(const Stage& stage, Execution& execution, StreamPointer input, uint64_t size)
      : Stream(stage, execution, std::move(input)), left_(size), drawn_(*this) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (input_) {
      draw();
    }
    for (; left_ > 0 && !batch.is_full(wanted); --left_) {
      if (!drawn_.next()) {
        return false;
      }
      batch.add_copy(drawn_.row());
    }
    return left_ > 0;
  }

  void draw() {
    std::priority_queue<double> least;
    std::string key;
    std::exchange(input_, nullptr)->for_each_row([&](const Row& row) {
      const double lot = expr::random_fraction();
      if (least.size() == left_ && lot >= least.top()) {
        return;
      }
      least.push(lot);
      if (least.size() > left_) {
        least.pop();
      }
      key.clear();
      append_big_endian(key, std::bit_cast<uint64_t>(lot));
      drawn_.add(key, row);
    });
  }

  uint64_t left_;
  SortedRows drawn_;
};

class SampleStage : public Stage {
 public:
  SampleStage(bson::Field stage, uint64_t size) : Stage(stage.name, stage.value), size_(size) {}

  StreamPointer open(StreamPointer input, Execution& execution) const override {
    return std::make_unique<SampleStream>(*this, execution, std::move(input), size_);
  }
  void add_needs(expr::Dependencies& needed) const override { needed.is_volatile = true; }
  double estimate_rows(double input_rows) const override {
    return std::min(input_rows, static_cast<double>(size_));
  }

 private:
  uint64_t size_;
};

}  // namespace

void parse_sample(bson::Field stage, const Parsing& /*parsing*/, Pipeline& pipeline) {
  const auto options = bson::Options::of(stage.value, stage.name);
  const int64_t size = options.allow({"size"}).integer("size").value_or(0);
  if (size <= 0) {
    fail(Code{28747}, "$sample needs a positive size");
  }
  pipeline.push_back(std::make_shared<SampleStage>(stage, size));
}

}  // namespace sheaf::query
