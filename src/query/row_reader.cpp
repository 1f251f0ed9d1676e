#include "query/row_reader.h"

namespace sheaf::query {

void RowReader::suspend() {
  Batch left;
  for (; has_buffered(); pop()) {
    left.add_copy(batch_.rows[position_]);
  }
  batch_ = std::move(left);
  position_ = 0;
  stream_.suspend();
}

bool ExpandingStream::produce(Batch& batch, size_t wanted) {
  // Results may borrow from the input's batch, so one call never reads a second.
  for (const Row* row = reader_.peek(wanted); row != nullptr && expand(*row, batch, wanted);) {
    reader_.pop();
    row = reader_.has_buffered() && !batch.is_full(wanted) ? row + 1 : nullptr;
  }
  return !reader_.is_finished();
}

}  // namespace sheaf::query
