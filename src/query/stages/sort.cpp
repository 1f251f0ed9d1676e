#include "query/stages/sort.h"

#include <algorithm>

#include "base/sorter.h"
#include "query/row_codec.h"
#include "query/shares.h"

namespace sheaf::query {
namespace {

/// Keeps the `count` least of many keys, with their payloads. Of equal keys the earlier wins.
class LeastKeys {
 public:
  explicit LeastKeys(size_t count) : count_(count) {}

  /// Whether `key` can still be among the least.
  bool admits(std::string_view key) const { return !cutoff_ || key < *cutoff_; }
  size_t memory() const { return arena_.size() + entries_.size() * sizeof(Entry); }

  void add(std::string_view key, std::string_view payload) {
    entries_.push_back({arena_.copy(key), sequence_++, arena_.copy(payload)});
    if (entries_.size() > count_ && (entries_.size() - count_ >= std::max(count_, kLeastSurplus) ||
                                     memory() > 2 * kept_bytes_ + Batch::kBytes)) {
      drop_surplus();
    }
  }

  void move_to(Sorter& sorter) {
    std::ranges::sort(entries_, {}, &Entry::sequence);
    for (const Entry& entry : std::exchange(entries_, {})) {
      sorter.add(entry.key, entry.payload);
    }
    arena_ = {};
  }

 private:
  /// Selecting once for many additions keeps each of them cheap, even if every key is a new least.
  static constexpr size_t kLeastSurplus = 64;

  struct Entry {
    std::string_view key;
    uint64_t sequence;
    std::string_view payload;

    bool operator<(const Entry& other) const {
      return std::tie(key, sequence) < std::tie(other.key, other.sequence);
    }
  };

  void drop_surplus() {
    const auto last = entries_.begin() + static_cast<ptrdiff_t>(count_ - 1);
    std::nth_element(entries_.begin(), last, entries_.end());
    entries_.resize(count_);
    spare_.clear();
    for (Entry& entry : entries_) {
      entry = {spare_.copy(entry.key), entry.sequence, spare_.copy(entry.payload)};
    }
    std::swap(arena_, spare_);
    cutoff_ = entries_.back().key;
    kept_bytes_ = memory();
  }

  size_t count_;
  std::vector<Entry> entries_;
  Arena arena_;
  Arena spare_;
  std::optional<std::string> cutoff_;
  uint64_t sequence_ = 0;
  size_t kept_bytes_ = 0;
};

class SortStream : public Stream {
 public:
  SortStream(const SortStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)),
        sort_(stage),
        left_(stage.limit().value_or(UINT64_MAX)) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (!sorted_) {
      sort_input();
    }
    for (; left_ > 0 && !batch.is_full(wanted); --left_) {
      if (!sorted_->next()) {
        return false;
      }
      batch.add_copy(decode_row(sorted_->payload()));
    }
    return left_ > 0;
  }

  void sort_input() {
    Shares shares(*this, std::move(input_));
    std::vector<Sorter> sorters;
    sorters.reserve(shares.size());
    while (sorters.size() < shares.size()) {
      sorters.emplace_back(0, execution_.interrupt());
    }
    shares.run([&](Stream& rows, size_t share) {
      sorters[share] = sort_share(rows, shares.memory_budget());
      note(Counter::kSpilledBytes, sorters[share].spilled_bytes());
    });
    sorted_.emplace(std::move(sorters));
  }

  Sorter sort_share(Stream& rows, size_t budget) const {
    Sorter sorter(budget, execution_.interrupt());
    LeastKeys least(left_);
    bool selects = sort_.limit().has_value();
    Evaluator evaluator(execution_);
    std::string key;
    std::string payload;
    rows.for_each_row([&](const Row& row) {
      key.clear();
      sort_.order().append_key(key, row.document, evaluator.begin(row));
      if (!least.admits(key)) {
        return;
      }
      payload.clear();
      append_row(payload, row);
      selects ? least.add(key, payload) : sorter.add(key, payload);
      if (selects && least.memory() > budget / 4) {
        least.move_to(sorter);
        selects = false;
      }
    });
    least.move_to(sorter);
    sorter.finish();
    return sorter;
  }

  const SortStage& sort_;
  uint64_t left_;
  std::optional<SortedMerge> sorted_;
};

}  // namespace

StreamPointer SortStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<SortStream>(*this, execution, std::move(input));
}

double SortStage::estimate_rows(double input_rows) const {
  return limit_ ? std::min(input_rows, static_cast<double>(*limit_)) : input_rows;
}

void SortStage::describe(bson::Builder& output) const {
  output.append("sortPattern", specification());
  if (limit_) {
    const auto shown = static_cast<int64_t>(std::min<uint64_t>(*limit_, INT64_MAX));
    output.append("limitAmount", bson::Value::integer(shown));
  }
}

void parse_sort(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  if (!stage.value.is_document() || stage.value.as_view().empty()) {
    fail(Code{15976}, "$sort takes an object with at least one field");
  }
  pipeline.push_back(
      std::make_shared<SortStage>(expr::SortOrder(stage.value.as_view(), parsing.scope)));
}

}  // namespace sheaf::query
