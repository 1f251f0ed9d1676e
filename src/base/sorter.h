#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/file.h"
#include "base/interrupt.h"

namespace sheaf {

/// The first half of a stable external merge sort of (key, payload) pairs by the bytes of the key.
/// Each thread fills a Sorter of its own, and a SortedMerge reads them all.
class Sorter {
 public:
  /// Holds about `budget` bytes, and writes a sorted run to a temporary file each time it is full.
  Sorter(size_t budget, const Interrupt& interrupt) : budget_(budget), interrupt_(&interrupt) {}

  void add(std::string_view key, std::string_view payload);

  /// Sorts what is in memory. Call it on the filling thread, so that sorts run in parallel.
  void finish();

  uint64_t spilled_bytes() const { return spilled_bytes_; }

  /// A pair in memory, with a few bytes of its key at hand so that sorting seldom follows `pair`.
  struct Item {
    uint64_t digits;
    const char* pair;
  };

 private:
  friend class SortedMerge;

  struct Run {
    SpillFile file;
    /// How many times its pairs have been merged.
    int level;
  };

  void spill();
  void merge_youngest_runs();

  size_t budget_;
  const Interrupt* interrupt_;
  Arena pairs_;
  std::vector<Item> items_;
  std::vector<Run> runs_;
  uint64_t spilled_bytes_ = 0;
};

/// Reads finished sorters in key order. Equal keys come in the order of the sorters, then of `add`.
class SortedMerge {
 public:
  explicit SortedMerge(std::vector<Sorter> sorters);
  ~SortedMerge();

  /// Finishes one sorter, and reads it.
  static SortedMerge of(Sorter sorter);

  /// Moves to the next pair, which is valid until the next call; false at the end.
  bool next();
  std::string_view key() const { return key_; }
  std::string_view payload() const { return payload_; }

 private:
  struct Source;

  void sift_down(size_t position);

  std::vector<Sorter> sorters_;
  std::vector<Source> sources_;
  std::vector<Source*> heap_;
  bool started_ = false;
  std::string_view key_;
  std::string_view payload_;
};

}  // namespace sheaf
