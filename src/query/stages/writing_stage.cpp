#include "query/stages/writing_stage.h"

namespace sheaf::query {
namespace {

class WritingStream : public Stream {
 public:
  WritingStream(const WritingStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), writing_(stage) {}

 private:
  bool produce(Batch& /*batch*/, size_t /*wanted*/) override {
    Spool rows(*this, execution_.tuning.memory_budget / 2);
    std::exchange(input_, nullptr)->for_each_row([&](const Row& row) { rows.add(row); });
    if (!execution_.is_dry_run) {
      const auto write = [&](storage::Transaction& transaction) {
        rows.rewind();
        writing_.write(rows, {execution_.catalog(), transaction}, execution_);
      };
      execution_.catalog().store().write(write, storage::WriteSize::kLarge);
    }
    return false;
  }

  const WritingStage& writing_;
};

}  // namespace

WritingStage::WritingStage(bson::Field stage, catalog::Name target, const Execution& execution)
    : Stage(stage.name, stage.value), target_(std::move(target)) {
  if (execution.transaction().mode() == storage::Transaction::Mode::kBuffered) {
    fail(Code::kOperationNotSupportedInTransaction, "{} cannot be used in a transaction", name());
  }
  if (target_.collection().starts_with("system.") || target_.collection().contains('$')) {
    fail(Code{17385}, "{} cannot write to the special collection {}", name(), target_.full());
  }
  execution.authorize(target_, Host::Use::kWrite);
}

StreamPointer WritingStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<WritingStream>(*this, execution, std::move(input));
}

}  // namespace sheaf::query
