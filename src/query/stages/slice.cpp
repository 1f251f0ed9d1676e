#include "query/stages/slice.h"

#include <algorithm>

#include "query/stream.h"

namespace sheaf::query {
namespace {

class LimitStream : public Stream {
 public:
  LimitStream(const LimitStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), left_(stage.rows()) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    input_->next(batch, std::min<uint64_t>(wanted, left_));
    batch.rows.resize(std::min<uint64_t>(batch.rows.size(), left_));
    left_ -= batch.rows.size();
    return left_ > 0 && !input_->is_finished();
  }

  uint64_t left_;
};

class SkipStream : public Stream {
 public:
  SkipStream(const SkipStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), left_(stage.rows()) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    input_->next(batch, std::min<uint64_t>(wanted + left_, execution_.tuning.batch_rows));
    const auto skipped = static_cast<ptrdiff_t>(std::min<uint64_t>(batch.rows.size(), left_));
    batch.rows.erase(batch.rows.begin(), batch.rows.begin() + skipped);
    left_ -= skipped;
    return !input_->is_finished();
  }

  std::optional<uint64_t> count_quickly() override {
    const std::optional<uint64_t> rows = input_->count();
    return rows ? std::optional(*rows - std::min(*rows, left_)) : std::nullopt;
  }

  uint64_t left_;
};

int64_t parse_amount(bson::Field stage, int64_t least, Code code) {
  const std::optional<int64_t> amount = stage.value.to_exact_integer();
  if (!amount || *amount < least) {
    fail(code, "{} takes a whole number of at least {}", stage.name, least);
  }
  return *amount;
}

}  // namespace

StreamPointer LimitStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<LimitStream>(*this, execution, std::move(input));
}

double LimitStage::estimate_rows(double input_rows) const {
  return std::min(input_rows, static_cast<double>(rows()));
}

void LimitStage::describe(bson::Builder& output) const {
  output.append("limitAmount", bson::Value::integer(rows()));
}

StreamPointer SkipStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<SkipStream>(*this, execution, std::move(input));
}

double SkipStage::estimate_rows(double input_rows) const {
  return std::max(input_rows - static_cast<double>(rows()), 0.0);
}

void SkipStage::describe(bson::Builder& output) const {
  output.append("skipAmount", bson::Value::integer(rows()));
}

std::optional<uint64_t> rows_taken_by(std::span<const StagePointer> stages) {
  uint64_t skipped = 0;
  for (const StagePointer& stage : stages) {
    if (const auto* limit = as<LimitStage>(stage)) {
      return skipped + limit->rows();
    }
    const auto* skip = as<SkipStage>(stage);
    if (skip == nullptr || skipped + skip->rows() > INT64_MAX) {
      break;
    }
    skipped += skip->rows();
  }
  return std::nullopt;
}

void parse_limit(bson::Field stage, const Parsing& /*parsing*/, Pipeline& pipeline) {
  pipeline.push_back(std::make_shared<LimitStage>(parse_amount(stage, 1, Code{15958})));
}

void parse_skip(bson::Field stage, const Parsing& /*parsing*/, Pipeline& pipeline) {
  pipeline.push_back(std::make_shared<SkipStage>(parse_amount(stage, 0, Code{5107200})));
}

}  // namespace sheaf::query
