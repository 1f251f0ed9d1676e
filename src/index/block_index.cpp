#include "index/block_index.h"

#include "base/limits.h"
#include "bson/json.h"
#include "index/bounds_builder.h"
#include "storage/record_cursor.h"

namespace sheaf::index {
namespace {

using storage::RecordId;
using storage::RecordRange;

constexpr int64_t kDefaultGranularity = 1024;
/// A block with more items than this is not worth summarising.
constexpr size_t kMostItemBytes = 16 * limits::kMebibyte;
/// A block that is still filling is given room for at most this many times its items.
constexpr double kMostGrowth = 4;
constexpr size_t kBlocksPerRead = 64;

/// What is stored under the number of a block: the two counts, then the summary.
struct Block {
  static constexpr size_t kCountBytes = 8;

  /// The documents that have items.
  uint32_t members = 0;
  /// How many have been taken out since the summary was made.
  uint32_t removals = 0;
  /// Nothing until the first items are merged.
  std::optional<std::string> summary;

  static std::string_view summary_in(const storage::Record& record) {
    return record.verified_payload().substr(kCountBytes);
  }

  static Block from(const storage::Record& record) {
    const char* counts = record.payload().data();
    std::string summary(summary_in(record));
    return {load<uint32_t>(counts), load<uint32_t>(counts + 4), std::move(summary)};
  }

  std::string to_bytes() const {
    std::string bytes;
    append_little_endian(bytes, members);
    append_little_endian(bytes, removals);
    return bytes + *summary;
  }
};

}  // namespace

class BlockIndex::Filter : public BlockFilter {
 public:
  Filter(const BlockIndex& index, Test test, storage::RecordTable summaries)
      : index_(index),
        test_(std::move(test)),
        summaries_(summaries),
        granularity_(index.granularity_) {}

  Rehearsal rehearse(std::string_view items) const override {
    const std::string summary = index_.summarize(items, 1);
    return {!items.empty() && (summary.empty() || test_(summary)), summary.size()};
  }

  uint64_t granularity() const override { return granularity_; }

  std::vector<RecordRange> narrow(const storage::Transaction& transaction,
                                  std::span<const RecordRange> ranges) const override {
    storage::RecordCursor cursor(transaction, summaries_);
    storage::Record blocks[kBlocksPerRead];
    std::vector<RecordRange> kept;
    for (const RecordRange range : ranges) {
      RecordRange numbers{{range.begin.value / granularity_},
                          {(range.end.value + granularity_ - 1) / granularity_}};
      while (!range.empty() && !numbers.empty()) {
        for (const storage::Record& block : std::span(blocks, cursor.read(numbers, blocks))) {
          const std::string_view summary = Block::summary_in(block);
          if (summary.empty() || test_(summary)) {
            const RecordId first{block.id.value * granularity_};
            keep({std::max(range.begin, first), std::min(range.end, first + granularity_)}, kept);
          }
        }
      }
    }
    return kept;
  }

 private:
  static void keep(RecordRange range, std::vector<RecordRange>& kept) {
    if (!kept.empty() && kept.back().end == range.begin) {
      kept.back().end = range.end;
    } else {
      kept.push_back(range);
    }
  }

  const BlockIndex& index_;
  Test test_;
  storage::RecordTable summaries_;
  uint64_t granularity_;
};

/// Holds one block open, so that a run of inserts costs one write for each block.
class BlockIndex::Writer : public SummaryWriter {
 public:
  Writer(const BlockIndex& index, const storage::Transaction& transaction, const IndexState& state)
      : index_(index),
        transaction_(transaction),
        documents_(state.documents),
        summaries_(transaction, state.summaries) {}

  void add(RecordId id, std::string_view items) override {
    open(id);
    changed_ = true;
    ++block_.members;
    last_added_ = id;
    new_items_.append(items);
    if (new_items_.size() > kMostItemBytes) {
      block_.summary = "";
      new_items_.clear();
    }
  }

  void remove(RecordId id, std::string_view /*items*/) override {
    open(id);
    if (block_.members == 0) {
      fail(Code::kDataCorruptionDetected,
           "the index {} lacks the block of record {}; run `sheaf check --repair`",
           index_.spec().name, id.value);
    }
    changed_ = true;
    ++block_.removals;
    if (--block_.members == 0) {
      block_ = {};
      new_items_.clear();
    }
  }

  void flush() override {
    if (std::exchange(changed_, false)) {
      if (block_.members == 0) {
        summaries_.erase(*number_);
      } else {
        merge_new_items();
        write();
      }
    }
    new_items_.clear();
    number_.reset();
  }

  bool accounts_for(RecordId id, std::string_view items) override {
    open(id);
    return block_.summary && (block_.summary->empty() || index_.covers(*block_.summary, items));
  }

 private:
  void open(RecordId id) {
    const RecordId number{id.value / index_.granularity_};
    if (number != number_) {
      flush();
      const std::optional<storage::Record> stored = summaries_.find(number);
      block_ = stored ? Block::from(*stored) : Block();
      number_ = number;
    }
  }

  void write() {
    // Only appending keeps pages full.
    if (summaries_.first({*number_})) {
      summaries_.put(*number_, 0, block_.to_bytes());
    } else {
      summaries_.append(*number_, block_.to_bytes());
    }
  }

  void merge_new_items() {
    if (!block_.summary) {
      summarize(new_items_, last_added_);
    } else if (block_.removals >= index_.granularity_ ||
               (!block_.summary->empty() && !index_.widen(*block_.summary, new_items_))) {
      summarize_documents();
    }
  }

  void summarize(std::string_view items, RecordId last) {
    const auto filled = static_cast<double>(last.value % index_.granularity_ + 1);
    const double growth = std::min(static_cast<double>(index_.granularity_) / filled, kMostGrowth);
    block_.summary = items.size() > kMostItemBytes ? "" : index_.summarize(items, growth);
    block_.removals = 0;
  }

  /// The documents may be ahead of what has been added so far, which only covers more.
  void summarize_documents() {
    const RecordId first{number_->value * index_.granularity_};
    RecordRange range{first, first + index_.granularity_};
    storage::RecordCursor documents(transaction_, documents_);
    const expr::FilterPointer& partial = index_.spec().partial_filter;
    Keys keys;
    storage::Record record{first, {}};
    while (new_items_.size() <= kMostItemBytes && documents.read(range, {&record, 1}) == 1) {
      const bson::View document(record.verified_payload().data());
      keys.clear();
      if (expr::Context context{.arena = &keys.arena()};
          !partial || partial->matches(document, context)) {
        index_.emit_keys(document, keys);
        new_items_.append(keys.summary);
      }
    }
    summarize(new_items_, record.id);
  }

  const BlockIndex& index_;
  const storage::Transaction& transaction_;
  storage::RecordTable documents_;
  storage::RecordCursor summaries_;
  std::optional<RecordId> number_;
  Block block_;
  bool changed_ = false;
  std::string new_items_;
  RecordId last_added_;
};

BlockIndex::BlockIndex(IndexSpec spec)
    : Index(std::move(spec)),
      field_(parse_key_pattern(this->spec().key).front()),
      granularity_(this->spec().document["granularity"].as_integer()) {}

void BlockIndex::normalize(bson::View specification, bson::Builder& stored) {
  normalize_single_field(specification, stored);
  stored.append("granularity", bounded_option(specification, "granularity", kDefaultGranularity,
                                              limits::kBlockRecords));
}

void BlockIndex::offer(const Demand& demand, const IndexState& state, Offers& offers) const {
  if (Test test = make_test(demand, state)) {
    offers.block_filter = std::make_shared<Filter>(*this, std::move(test), state.summaries);
  }
}

std::unique_ptr<SummaryWriter> BlockIndex::write_summaries(const storage::Transaction& transaction,
                                                           const IndexState& state) const {
  return std::make_unique<Writer>(*this, transaction, state);
}

void BlockIndex::for_each_value_key(bson::View document, Keys& keys,
                                    FunctionRef<void(std::string_view)> visit) const {
  for_each_combination({&field_, 1}, document, keys, [&](std::span<const bson::Value> values) {
    keys.scratch.clear();
    bson::append_key(keys.scratch, values[0].is_missing() ? bson::Value::null() : values[0]);
    visit(keys.scratch);
  });
}

std::vector<IntervalSet> BlockIndex::required_values(const Demand& demand,
                                                     const IndexState& state) const {
  const std::vector<Constraint> constraints = find_constraints(
      demand.conjuncts, [&](std::string_view path) { return path == field_.path.dotted(); });
  // With arrays, each constraint may be met by another value, so their bounds are kept apart.
  const size_t together = meets_array(state, field_.path.dotted()) ? 1 : constraints.size();
  std::vector<IntervalSet> sets;
  for (size_t first = 0; first < constraints.size(); first += together) {
    std::optional<IntervalSet> values =
        BoundsBuilder(demand, state, nullptr)
            .constrain(std::span(constraints).subspan(first, together));
    if (values && !values->is_everything()) {
      sets.push_back(std::move(*values));
    }
  }
  return sets;
}

bson::Value bounded_option(bson::View specification, std::string_view name, int64_t usual,
                           int64_t greatest) {
  const bson::Value given = specification[name];
  const int64_t number = given.is_nullish() ? usual : given.to_exact_integer().value_or(0);
  if (number < 1 || number > greatest) {
    fail(Code::kCannotCreateIndex, "{} must be a whole number from 1 to {}, not {}", name, greatest,
         bson::to_display(given));
  }
  return bson::Value::integer(number);
}

}  // namespace sheaf::index
