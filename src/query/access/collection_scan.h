#pragma once

#include <optional>
#include <vector>

#include "catalog/collection.h"
#include "query/stage.h"
#include "storage/record_cursor.h"

namespace sheaf::query {

/// What block-skipping indexes have left of a collection.
struct BlockSelection {
  struct Narrowing {
    const catalog::CollectionIndex* index;
    uint64_t blocks_left;
  };

  std::vector<storage::RecordRange> ranges;
  /// Blocks are counted at the finest granularity among the indexes.
  uint64_t granularity = 0;
  uint64_t blocks_total = 0;
  std::vector<Narrowing> narrowings;
};

/// COLLSCAN: reads records in the order of their ids, and tests each where it lies.
class CollectionScanStage : public Stage {
 public:
  struct Settings {
    storage::RecordTable table;
    storage::Order order = storage::Order::kForward;
    /// Null to keep every record.
    expr::FilterPointer filter;
    /// Whether any value of a match is read later, so that its checksum has to hold.
    bool verifies = true;
    std::optional<BlockSelection> blocks;
  };

  explicit CollectionScanStage(Settings settings)
      : Stage("COLLSCAN", {}, Flow::kSource), settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void describe(bson::Builder& output) const override;

 private:
  Settings settings_;
};

}  // namespace sheaf::query
