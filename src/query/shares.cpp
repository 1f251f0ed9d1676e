#include "query/shares.h"

#include <algorithm>

#include "query/gather.h"

namespace sheaf::query {

Shares::Shares(const Stream& consumer, StreamPointer input, bool may_divide) : consumer_(consumer) {
  const Tuning& tuning = consumer.execution().tuning;
  const uint64_t count =
      may_divide ? std::min<uint64_t>(input->remaining() / tuning.rows_per_thread, tuning.threads)
                 : 1;
  if (count <= 1) {
    streams_.push_back(gather(std::move(input)));
    return;
  }
  divided_ = std::move(input);
  for (uint64_t left = count; left > 0; --left) {
    streams_.push_back(divided_->carve((divided_->remaining() + left - 1) / left));
  }
  for (Counters* counters : {consumer.counters(), divided_->counters()}) {
    if (counters != nullptr) {
      counters->raise_to(Counter::kThreads, count);
    }
  }
}

void Shares::run(FunctionRef<void(Stream&, size_t)> consume) {
  run_in_parallel(streams_.size(), [&](size_t share) {
    const StageTimer timer(consumer_.counters());
    consume(*streams_[share], share);
  });
}

}  // namespace sheaf::query
