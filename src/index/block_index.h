#pragma once

#include <functional>
#include <optional>

#include "index/index_kind.h"
#include "index/intervals.h"
#include "index/key_pattern.h"

namespace sheaf::index {

/// An index that keeps one small summary for each block of `granularity` record ids, by which a
/// scan skips blocks.
///
/// A kind says what items a document has (in `Keys::summary`, such that the items of several
/// documents can be concatenated), and how items go into a summary. A summary only ever grows to
/// cover more, so it stays true when documents change or go. This class makes it afresh from the
/// block's documents once it has seen as many removals as the block has room for records.
///
/// The empty summary rules nothing out. A block without a summary has no items at all.
class BlockIndex : public Index {
 public:
  /// Says whether a block with this summary, which is not empty, may hold a match.
  using Test = std::function<bool(std::string_view summary)>;

  explicit BlockIndex(IndexSpec spec);

  /// Appends `key` and `granularity` as they are to be stored.
  static void normalize(bson::View specification, bson::Builder& stored);

  void offer(const Demand& demand, const IndexState& state, Offers& offers) const final;
  bool has_summaries() const final { return true; }
  std::unique_ptr<SummaryWriter> write_summaries(const storage::Transaction& transaction,
                                                 const IndexState& state) const final;

 protected:
  const KeyField& field() const { return field_; }

  /// Visits the index key of each value that `document` has at the field. It uses `keys.scratch`.
  void for_each_value_key(bson::View document, Keys& keys,
                          FunctionRef<void(std::string_view)> visit) const;
  /// Sets of values, in each of which a match has one of those keys.
  std::vector<IntervalSet> required_values(const Demand& demand, const IndexState& state) const;

  /// The summary of `items`, with room for `growth` times as many.
  virtual std::string summarize(std::string_view items, double growth) const = 0;

 private:
  class Filter;
  class Writer;

  /// Adds `items` to a summary that is not empty. False if it is too full and must be made afresh.
  virtual bool widen(std::string& summary, std::string_view items) const = 0;
  /// Null if no summary can rule out `demand`.
  virtual Test make_test(const Demand& demand, const IndexState& state) const = 0;
  /// Whether a summary that is not empty covers `items` already.
  virtual bool covers(std::string_view summary, std::string_view items) const = 0;

  KeyField field_;
  uint64_t granularity_;
};

/// The option `name` of a user's specification, or `usual`. Throws unless it is from 1 to
/// `greatest`.
bson::Value bounded_option(bson::View specification, std::string_view name, int64_t usual,
                           int64_t greatest);

}  // namespace sheaf::index
