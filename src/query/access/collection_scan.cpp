#include "query/access/collection_scan.h"

#include <algorithm>

#include "query/stages/match.h"
#include "query/stream.h"

namespace sheaf::query {
namespace {

using storage::Order;
using storage::RecordRange;

/// Stepping the cursor this far before testing anything lets the reads from memory overlap.
constexpr size_t kRecordsPerRead = 64;
/// Bounds the work between two checks of the interrupt.
constexpr size_t kRecordsPerCall = 2048;

class ScanStream : public Stream {
 public:
  /// `ranges` are in the opposite of the scan's order, so that the next is the last.
  ScanStream(const CollectionScanStage& stage, Execution& execution,
             std::vector<RecordRange> ranges)
      : Stream(stage, execution),
        scan_(stage),
        settings_(stage.settings()),
        ranges_(std::move(ranges)),
        evaluator_(execution) {}

  uint64_t remaining() override {
    uint64_t ids = 0;
    for (const RecordRange& range : ranges_) {
      ids += range.size();
    }
    return ids;
  }

  StreamPointer carve(uint64_t rows) override {
    std::vector<RecordRange> taken;
    while (rows > 0 && !ranges_.empty()) {
      RecordRange& range = ranges_.back();
      const uint64_t size = std::min(rows, range.size());
      RecordRange& part = taken.emplace_back(range);
      if (settings_.order == Order::kForward) {
        part.end = range.begin = range.begin + size;
      } else {
        part.begin = range.end = {range.end.value - size};
      }
      rows -= size;
      drop_empty_range();
    }
    std::ranges::reverse(taken);
    return std::make_unique<ScanStream>(scan_, execution_, std::move(taken));
  }

  void suspend() override { cursor_.reset(); }

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (!cursor_) {
      cursor_.emplace(execution_.transaction(), settings_.table);
    }
    size_t examined = 0;
    while (!ranges_.empty() && batch.rows.size() < wanted && examined < kRecordsPerCall) {
      const storage::RecordId begin = ranges_.back().begin;
      examined += examine(ranges_.back(), batch, wanted);
      if (settings_.blocks) {
        note_blocks({begin, ranges_.back().begin});
      }
      drop_empty_range();
    }
    note(Counter::kDocuments, examined);
    return !ranges_.empty();
  }

  /// Takes records off `range` until one read or the batch is exhausted, and says how many.
  size_t examine(RecordRange& range, Batch& batch, size_t wanted) {
    const expr::Filter* filter = settings_.filter.get();
    const size_t most = filter != nullptr ? kRecordsPerRead : wanted - batch.rows.size();
    const RecordRange before = range;
    const size_t count = cursor_->read(
        range, std::span(records_).first(std::min(most, kRecordsPerRead)), settings_.order);
    for (size_t position = 0; position < count; ++position) {
      const storage::Record& record = records_[position];
      const bson::View document(record.payload().data());
      if (filter != nullptr && !filter->matches(document, evaluator_.begin())) {
        continue;
      }
      if (settings_.verifies) {
        record.verified_payload();
      }
      batch.rows.push_back({document, record.id});
      if (batch.rows.size() == wanted && position + 1 < count) {
        range = settings_.order == Order::kForward ? RecordRange{record.id + 1, before.end}
                                                   : RecordRange{before.begin, record.id};
        return position + 1;
      }
    }
    return count;
  }

  std::optional<uint64_t> count_quickly() override {
    if (settings_.filter) {
      return std::nullopt;
    }
    return execution_.transaction().size_of(settings_.table).entries;
  }

  /// Counts the blocks that start within `passed`, so that no two threads count the same.
  void note_blocks(RecordRange passed) const {
    const BlockSelection& blocks = *settings_.blocks;
    const auto blocks_below = [&](storage::RecordId id) {
      return (id.value + blocks.granularity - 1) / blocks.granularity;
    };
    const bool starts_inside_one =
        passed.begin == blocks.ranges.front().begin && passed.begin.value % blocks.granularity != 0;
    note(Counter::kBlocks,
         blocks_below(passed.end) - blocks_below(passed.begin) + (starts_inside_one ? 1 : 0));
  }

  void drop_empty_range() {
    if (ranges_.back().empty()) {
      ranges_.pop_back();
    }
  }

  const CollectionScanStage& scan_;
  const CollectionScanStage::Settings& settings_;
  std::vector<RecordRange> ranges_;
  Evaluator evaluator_;
  std::optional<storage::RecordCursor> cursor_;
  std::array<storage::Record, kRecordsPerRead> records_;
};

}  // namespace

StreamPointer CollectionScanStage::open(StreamPointer /*input*/, Execution& execution) const {
  std::vector<RecordRange> ranges =
      settings_.blocks
          ? settings_.blocks->ranges
          : std::vector{storage::RecordCursor(execution.transaction(), settings_.table).extent()};
  if (settings_.order == Order::kForward) {
    std::ranges::reverse(ranges);
  }
  return std::make_unique<ScanStream>(*this, execution, std::move(ranges));
}

void CollectionScanStage::describe(bson::Builder& output) const {
  describe_filter("filter", settings_.filter, output);
  output.append("direction", settings_.order == Order::kForward ? "forward" : "backward");
  if (!settings_.blocks) {
    return;
  }
  const auto number = [](uint64_t count) {
    return bson::Value::integer(static_cast<int64_t>(count));
  };
  output.append("blocksTotal", number(settings_.blocks->blocks_total)).open_array("blockFilters");
  for (const auto& [index, blocks_left] : settings_.blocks->narrowings) {
    output.push_document()
        .append("indexName", index->spec().name)
        .append("blocksLeft", number(blocks_left))
        .close();
  }
  output.close();
}

}  // namespace sheaf::query
