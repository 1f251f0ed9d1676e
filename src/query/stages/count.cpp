#include "query/stages/count.h"

#include "query/shares.h"

namespace sheaf::query {
namespace {

class CountStream : public Stream {
 public:
  CountStream(const CountStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), count_(stage) {}

 private:
  bool produce(Batch& batch, size_t /*wanted*/) override {
    const std::optional<uint64_t> known = input_->count();
    if (const uint64_t rows = known ? *known : count_rows(); rows > 0) {
      batch.rows.push_back({count_.document_for(rows, batch.arena)});
    }
    input_.reset();
    return false;
  }

  uint64_t count_rows() {
    std::atomic<uint64_t> total = 0;
    Shares(*this, std::move(input_)).run([&](Stream& rows, size_t /*share*/) {
      uint64_t own = 0;
      rows.for_each_row([&](const Row& /*row*/) { ++own; });
      total += own;
    });
    return total;
  }

  const CountStage& count_;
};

}  // namespace

bson::View CountStage::document_for(uint64_t count, Arena& arena) const {
  bson::Builder document;
  document.append("_id", id_);
  for (const std::string_view name : names_) {
    document.append(name, bson::Value::integer(static_cast<int64_t>(count)));
  }
  return document.finish(arena);
}

StreamPointer CountStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<CountStream>(*this, execution, std::move(input));
}

void parse_count(bson::Field stage, const Parsing& /*parsing*/, Pipeline& pipeline) {
  if (!stage.value.is_string() || stage.value.as_string() == "_id") {
    fail(Code{40156}, "$count takes the name of a field other than _id");
  }
  expr::check_field_name(stage.value.as_string());
  pipeline.push_back(
      std::make_shared<CountStage>(stage, bson::Value(), std::vector{stage.value.as_string()}));
}

}  // namespace sheaf::query
