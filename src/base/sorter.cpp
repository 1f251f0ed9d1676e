#include "base/sorter.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/bytes.h"

namespace sheaf {
namespace {

using Item = Sorter::Item;

// A pair is the size of its key, the size of its payload, the key and the payload.
constexpr size_t kPairHeader = 8;
constexpr size_t kDigitBytes = 7;
constexpr size_t kInsertionSortLimit = 40;
constexpr size_t kPrefetchDistance = 8;
/// Bounds the files that are open at once, whatever the size of the input.
constexpr size_t kRunsPerMerge = 32;

std::string_view key_in(const char* pair) {
  return {pair + kPairHeader, load<uint32_t>(pair)};
}

std::string_view payload_in(const char* pair) {
  return {pair + kPairHeader + load<uint32_t>(pair), load<uint32_t>(pair + 4)};
}

std::string_view whole(const char* pair) {
  return {pair, kPairHeader + load<uint32_t>(pair) + load<uint32_t>(pair + 4)};
}

/// Seven bytes of `key` from `depth` on, then how many there were, or 8 if more follow.
uint64_t digits_of(std::string_view key, size_t depth) {
  const size_t left = key.size() - depth;
  if (left > kDigitBytes) {
    return (load_big_endian(key.data() + depth) & ~uint64_t{0xFF}) | (kDigitBytes + 1);
  }
  char padded[8] = {};
  key.copy(padded, left, depth);
  return load_big_endian(padded) | left;
}

bool key_continues(uint64_t digits) {
  return (digits & 0xFF) > kDigitBytes;
}

/// A most-significant-digit radix sort. Its pending work is a list, as keys may be megabytes long.
class RadixSort {
 public:
  explicit RadixSort(std::span<Item> items)
      : scratch_(std::make_unique_for_overwrite<Item[]>(items.size())), pending_{{items, 0}} {}

  void run(const Interrupt& interrupt) {
    while (!pending_.empty()) {
      const Range range = pending_.back();
      pending_.pop_back();
      if (range.items.size() <= kInsertionSortLimit) {
        insertion_sort(range);
      } else {
        interrupt.check();
        partition(range);
      }
    }
  }

 private:
  /// Items whose keys agree on the first `depth` bytes.
  struct Range {
    std::span<Item> items;
    size_t depth;
  };

  static void insertion_sort(Range range) {
    const auto less = [&](const Item& left, const Item& right) {
      if (left.digits != right.digits) {
        return left.digits < right.digits;
      }
      return key_continues(left.digits) &&
             key_in(left.pair).substr(range.depth) < key_in(right.pair).substr(range.depth);
    };
    for (size_t next = 1; next < range.items.size(); ++next) {
      const Item item = range.items[next];
      size_t hole = next;
      for (; hole > 0 && less(item, range.items[hole - 1]); --hole) {
        range.items[hole] = range.items[hole - 1];
      }
      range.items[hole] = item;
    }
  }

  void partition(Range range) {
    uint64_t differing = 0;
    for (const Item& item : range.items) {
      differing |= item.digits ^ range.items.front().digits;
    }
    if (differing == 0) {
      descend(range);
      return;
    }
    const int shift = std::max(0, 56 - std::countl_zero(differing));
    std::array<size_t, 257> starts{};
    for (const Item& item : range.items) {
      ++starts[(item.digits >> shift & 0xFF) + 1];
    }
    for (size_t bucket = 0; bucket < 256; ++bucket) {
      if (starts[bucket + 1] > 1) {
        pending_.push_back({range.items.subspan(starts[bucket], starts[bucket + 1]), range.depth});
      }
      starts[bucket + 1] += starts[bucket];
    }
    for (const Item& item : range.items) {
      scratch_[starts[item.digits >> shift & 0xFF]++] = item;
    }
    std::copy_n(scratch_.get(), range.items.size(), range.items.begin());
  }

  void descend(Range range) {
    if (!key_continues(range.items.front().digits)) {
      return;
    }
    range.depth += kDigitBytes;
    for (size_t index = 0; index < range.items.size(); ++index) {
      if (index + kPrefetchDistance < range.items.size()) {
        __builtin_prefetch(range.items[index + kPrefetchDistance].pair + range.depth);
      }
      range.items[index].digits = digits_of(key_in(range.items[index].pair), range.depth);
    }
    pending_.push_back(range);
  }

  std::unique_ptr<Item[]> scratch_;
  std::vector<Range> pending_;
};

}  // namespace

void Sorter::add(std::string_view key, std::string_view payload) {
  char* pair = pairs_.allocate(kPairHeader + key.size() + payload.size());
  store(pair, static_cast<uint32_t>(key.size()));
  store(pair + 4, static_cast<uint32_t>(payload.size()));
  key.copy(pair + kPairHeader, key.size());
  payload.copy(pair + kPairHeader + key.size(), payload.size());
  items_.push_back({digits_of(key, 0), pair});
  // Each item is held twice while it is sorted.
  if (pairs_.size() + 2 * items_.size() * sizeof(Item) > budget_) {
    spill();
  }
}

void Sorter::finish() {
  RadixSort(items_).run(*interrupt_);
}

void Sorter::spill() {
  finish();
  SpillFile file;
  for (size_t index = 0; index < items_.size(); ++index) {
    if (index + kPrefetchDistance < items_.size()) {
      __builtin_prefetch(items_[index + kPrefetchDistance].pair);
    }
    interrupt_->check();
    file.append(whole(items_[index].pair));
  }
  file.seal();
  spilled_bytes_ += file.size();
  runs_.push_back({std::move(file), 0});
  items_.clear();
  pairs_.clear();
  while (runs_.size() >= kRunsPerMerge &&
         runs_[runs_.size() - kRunsPerMerge].level == runs_.back().level) {
    merge_youngest_runs();
  }
}

void Sorter::merge_youngest_runs() {
  const auto first = runs_.end() - kRunsPerMerge;
  Run merged{SpillFile(), first->level + 1};
  std::vector<Sorter> youngest;
  youngest.emplace_back(budget_, *interrupt_)
      .runs_.assign(std::make_move_iterator(first), std::make_move_iterator(runs_.end()));
  runs_.erase(first, runs_.end());
  for (SortedMerge pairs(std::move(youngest)); pairs.next();) {
    interrupt_->check();
    merged.file.append(whole(pairs.key().data() - kPairHeader));
  }
  merged.file.seal();
  runs_.push_back(std::move(merged));
}

/// A sorted run in a file or in memory. Sources lie in an array in the order that breaks ties.
struct SortedMerge::Source {
  SpillFile* file;
  std::span<const Item> items;
  const char* pair = nullptr;
  uint64_t digits = 0;

  bool advance() {
    if (file != nullptr) {
      std::string_view item;
      pair = file->read(item) ? item.data() : nullptr;
    } else if (items.empty()) {
      pair = nullptr;
    } else {
      __builtin_prefetch(items[std::min(kPrefetchDistance, items.size() - 1)].pair);
      pair = items.front().pair;
      items = items.subspan(1);
    }
    digits = pair != nullptr ? digits_of(key_in(pair), 0) : 0;
    return pair != nullptr;
  }

  bool comes_before(const Source& other) const {
    if (digits != other.digits) {
      return digits < other.digits;
    }
    const int order = key_in(pair).compare(key_in(other.pair));
    return order != 0 ? order < 0 : this < &other;
  }
};

SortedMerge::SortedMerge(std::vector<Sorter> sorters) : sorters_(std::move(sorters)) {
  for (Sorter& sorter : sorters_) {
    for (Sorter::Run& run : sorter.runs_) {
      sources_.push_back({&run.file, {}});
    }
    sources_.push_back({nullptr, sorter.items_});
  }
  for (Source& source : sources_) {
    if (source.advance()) {
      heap_.push_back(&source);
    }
  }
  for (size_t position = heap_.size() / 2; position-- > 0;) {
    sift_down(position);
  }
}

SortedMerge::~SortedMerge() = default;

SortedMerge SortedMerge::of(Sorter sorter) {
  sorter.finish();
  std::vector<Sorter> sorters;
  sorters.push_back(std::move(sorter));
  return SortedMerge(std::move(sorters));
}

void SortedMerge::sift_down(size_t position) {
  for (size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1]->comes_before(*heap_[child])) {
      ++child;
    }
    if (heap_[position]->comes_before(*heap_[child])) {
      return;
    }
    std::swap(heap_[position], heap_[child]);
    position = child;
  }
}

bool SortedMerge::next() {
  if (std::exchange(started_, true) && !heap_.empty()) {
    if (!heap_.front()->advance()) {
      heap_.front() = heap_.back();
      heap_.pop_back();
    }
    sift_down(0);
  }
  if (heap_.empty()) {
    return false;
  }
  key_ = key_in(heap_.front()->pair);
  payload_ = payload_in(heap_.front()->pair);
  return true;
}

}  // namespace sheaf
