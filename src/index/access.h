#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/filter.h"
#include "expr/sort_order.h"
#include "storage/format.h"

namespace sheaf::storage {
class Transaction;
}

namespace sheaf::index {

/// Where an index lies in the file, and what the catalog has learnt about its documents.
struct IndexState {
  /// Stands in `array_paths` for every path, once there are too many to list.
  static constexpr std::string_view kAnyPath = "$**";

  storage::RecordTable documents;
  storage::EntryTable entries;
  /// Only for an index that `has_summaries`.
  storage::RecordTable summaries;
  /// Sorted: every path on the way to a key at which some document has had an array.
  std::vector<std::string> array_paths;
};

/// What a query asks of the indexes. An Access may keep copies of its pointers.
struct Demand {
  /// Documents must satisfy all of these.
  std::span<const expr::FilterPointer> conjuncts;
  const bson::Collator* collator = nullptr;
  /// The order that would save a sort, or null.
  const expr::SortOrder* order = nullptr;
  /// How many results will be read, if not all.
  std::optional<uint64_t> limit;
  /// What the query reads from its results, scores included.
  const expr::Dependencies* needed = nullptr;
  /// Set if one document for each value at this path is enough.
  std::string_view distinct_path;
  /// The user named this index, so it should offer even what looks useless.
  bool hinted = false;
  /// The `min` and `max` of `find`; empty if not given.
  bson::View min;
  bson::View max;
};

/// One record that an index has found.
struct Hit {
  /// Stands in for the record if the reader was asked to cover; otherwise empty.
  bson::View document;
  storage::RecordId id;
  expr::Metadata metadata;
};

/// What one call of a Reader works with, and what it has done, for explain.
struct Reading {
  const storage::Transaction& transaction;
  const Interrupt& interrupt;
  /// For `Hit::document`.
  Arena& arena;
  uint64_t keys_examined = 0;
  uint64_t documents_examined = 0;
  uint64_t seeks = 0;
};

/// A running search of an index. It gives each record at most once.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Appends at most `wanted` hits, and returns false if no more will follow them.
  virtual bool read(Reading& reading, size_t wanted, std::vector<Hit>& hits) = 0;

  /// Ends the search and says how many hits are left, if that is quicker than reading them.
  virtual std::optional<uint64_t> count(Reading& /*reading*/) { return std::nullopt; }

  /// Lets go of the transaction. The next call comes with another, perhaps after writes.
  virtual void suspend() {}
};

/// What a quick look at the index says that a search will read.
struct Probe {
  double keys = 0;
  double hits = 0;
  double seeks = 1;
  /// False if the look was cut short, so that the figures are lower bounds.
  bool complete = true;
};

/// One way in which an index can serve a query. Immutable, and shared between threads.
/// The planner knows nothing about an index but what this states.
class Access {
 public:
  virtual ~Access() = default;

  /// The conjuncts that narrow the search, from which the planner estimates what a probe cannot.
  std::vector<expr::FilterPointer> narrowing;
  /// Those of them that also narrow which keys are read. Empty means all of them.
  std::vector<expr::FilterPointer> seeking;
  /// The conjuncts that need no recheck. Leaving one out is always safe, except for `$text`.
  std::vector<expr::FilterPointer> exact;
  /// Whether hits come in the demanded order.
  bool gives_order = false;
  /// Whether it skips to the next value of the demanded distinct path after each hit.
  bool skips_repeats = false;
  /// Whether it reads one key only, so that hits come in the order of their ids.
  bool is_point = false;
  /// Whether the first hit costs as much as all of them.
  bool is_blocking = false;

  /// Reads about `budget` keys at most.
  virtual Probe probe(const storage::Transaction& transaction, size_t budget) const = 0;

  /// With `cover`, each hit has a document with every path for which `covers` holds.
  virtual std::unique_ptr<Reader> open(bool cover) const = 0;
  virtual bool covers(std::string_view /*path*/) const { return false; }

  /// Appends its fields of explain's IXSCAN stage: `direction` and `indexBounds` at least.
  virtual void describe(bson::Builder& stage) const = 0;
  /// The key pattern to show, where that is not the index's own.
  virtual std::optional<bson::View> key_pattern() const { return std::nullopt; }

  /// The name of a stage that must see each fetched document, such as "TEXT_MATCH"; else empty.
  virtual std::string_view refining_stage() const { return {}; }
  virtual void describe_refining(bson::Builder& /*stage*/) const {}
  /// That stage's work: says whether the document matches. If it `may_have_changed` since the index
  /// was read, nothing that the index has said counts.
  virtual bool refine(bson::View /*document*/, bool /*may_have_changed*/) const { return true; }
};

/// An index's way to rule out whole blocks of records before a scan. Immutable.
class BlockFilter {
 public:
  virtual ~BlockFilter() = default;

  /// Records in a block.
  virtual uint64_t granularity() const = 0;

  /// The parts of the sorted, disjoint `ranges` in which a match may lie.
  virtual std::vector<storage::RecordRange> narrow(
      const storage::Transaction& transaction,
      std::span<const storage::RecordRange> ranges) const = 0;

  struct Rehearsal {
    bool may_match;
    size_t summary_bytes;
  };
  /// Summarises and tests a block whose documents have these `Keys::summary` items. It reads
  /// nothing, so the index need not exist.
  virtual Rehearsal rehearse(std::string_view items) const = 0;
};

/// An index's answer to a Demand. All of it borrows from the index, its state and the filters.
struct Offers {
  std::vector<std::shared_ptr<const Access>> accesses;
  std::shared_ptr<const BlockFilter> block_filter;
};

}  // namespace sheaf::index
