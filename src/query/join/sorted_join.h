#pragma once

#include "base/sorter.h"
#include "query/join/foreign_side.h"
#include "query/spool.h"

namespace sheaf::query {

/// A join whose foreign side does not fit in memory. It sorts both sides by key, merges them, and
/// sorts the pairs back into the order of the local rows.
class SortedJoin {
 public:
  /// `owner` is charged with what spills.
  explicit SortedJoin(const Stream& owner);

  /// Takes the next local row.
  void add(const Row& row, std::span<const std::string> keys);
  /// Joins, and gives the local rows again. The stream must not outlive this object.
  StreamPointer finish(const ForeignSide& foreign);

  /// The matches of the next local row, valid until the next call.
  std::span<const bson::View> next_matches();

 private:
  Sorter make_sorter() const;
  std::unique_ptr<SortedMerge> read(Sorter sorter) const;

  const Stream& owner_;
  Spool rows_;
  Sorter local_keys_;
  /// How many local rows have been added, and later how many have had their matches.
  uint64_t position_ = 0;
  std::unique_ptr<SortedMerge> pairs_;
  bool has_pair_ = false;
  Arena arena_;
  std::vector<bson::View> matches_;
};

}  // namespace sheaf::query
