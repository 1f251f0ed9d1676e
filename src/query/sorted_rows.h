#pragma once

#include <optional>

#include "base/sorter.h"
#include "query/row_codec.h"

namespace sheaf::query {

/// One thread's stable external sort of rows: add them all, then read them.
class SortedRows {
 public:
  /// `owner` is charged with what spills.
  explicit SortedRows(const Stream& owner)
      : owner_(owner),
        sorter_(owner.execution().tuning.memory_budget / 2, owner.execution().interrupt()) {}

  void add(std::string_view key, const Row& row) {
    payload_.clear();
    append_row(payload_, row);
    sorter_.add(key, payload_);
    ++size_;
  }
  uint64_t size() const { return size_; }

  /// Moves to the next row, the first time to the first; false at the end.
  bool next() {
    if (!merge_) {
      sorter_.finish();
      owner_.note(Counter::kSpilledBytes, sorter_.spilled_bytes());
      std::vector<Sorter> sorters;
      sorters.push_back(std::move(sorter_));
      merge_.emplace(std::move(sorters));
    }
    return merge_->next();
  }

  /// Both are valid until the next move.
  std::string_view key() const { return merge_->key(); }
  Row row() const { return decode_row(merge_->payload()); }

 private:
  const Stream& owner_;
  Sorter sorter_;
  std::string payload_;
  uint64_t size_ = 0;
  std::optional<SortedMerge> merge_;
};

}  // namespace sheaf::query
