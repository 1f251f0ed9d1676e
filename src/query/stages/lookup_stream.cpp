#include "query/join/sorted_join.h"
#include "query/row_reader.h"
#include "query/stages/lookup.h"

namespace sheaf::query {

using bson::Value;
using bson::View;

class LookupStream : public Stream {
 public:
  using Strategy = LookupStage::Strategy;

  LookupStream(const LookupStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)),
        lookup_(stage),
        strategy_(stage.strategy_),
        evaluator_(execution),
        keys_(stage.parsing_.scope.collator) {}

  /// Threads share one table, or use the index. Anything else takes one stream.
  uint64_t remaining() override {
    if (input_->remaining() < execution_.tuning.rows_per_thread) {
      return 0;
    }
    const StageTimer timer(counters_);
    build_table_if_due();
    const bool may_divide =
        whole_table_ || strategy_ == Strategy::kIndexedLoop || !lookup_.foreign_;
    return may_divide ? input_->remaining() : 0;
  }

  StreamPointer carve(uint64_t rows) override {
    auto part = std::make_unique<LookupStream>(lookup_, execution_, input_->carve(rows));
    part->strategy_ = strategy_;
    part->whole_table_ = whole_table_;
    part->is_too_large_ = is_too_large_;
    return part;
  }

  void suspend() override {
    Batch left;
    for (; position_ < block_.rows.size(); ++position_) {
      left.add_copy(block_.rows[position_]);
    }
    block_ = std::move(left);
    position_ = 0;
    if (subquery_) {
      subquery_->reader->suspend();
    }
    Stream::suspend();
  }

 private:
  /// The running pipeline of one row.
  struct Subquery {
    Arena arena;
    Plan plan;
    StreamPointer stream;
    std::optional<RowReader> reader;
  };

  /// After so many scans the input is evidently longer than the planner thought.
  static constexpr size_t kScansBeforeHashing = 4;

  bool produce(Batch& batch, size_t wanted) override {
    if (position_ == block_.rows.size() && !read_block(wanted)) {
      return false;
    }
    for (; position_ < block_.rows.size() && !batch.is_full(wanted); ++position_) {
      const Row& row = block_.rows[position_];
      if (emitted_ == 0) {
        find_matches(row);
      }
      if (!lookup_.is_fused()) {
        write_nested(row, batch);
      } else if (!write_unwound(row, batch, wanted)) {
        break;
      }
      subquery_.reset();
    }
    return position_ < block_.rows.size() || !input_->is_finished();
  }

  bool read_block(size_t wanted) {
    position_ = 0;
    block_table_.reset();
    if (!input_->next(block_, wanted)) {
      return false;
    }
    if (!lookup_.foreign_ || sorted_) {
      return true;
    }
    if (strategy_ == Strategy::kNestedLoop && ++scans_ > kScansBeforeHashing) {
      strategy_ = Strategy::kHash;
    }
    build_table_if_due();
    if (strategy_ != Strategy::kHash) {
      load_block_table();
    } else if (is_too_large_ && lookup_.has_keys()) {
      join_by_sorting();
      return input_->next(block_, wanted);
    }
    return true;
  }

  void build_table_if_due() {
    if (strategy_ != Strategy::kHash || whole_table_ || is_too_large_) {
      return;
    }
    if (auto table = lookup_.foreign_->load(execution_.tuning.memory_budget)) {
      whole_table_ = std::make_shared<const JoinTable>(std::move(*table));
      return;
    }
    is_too_large_ = true;
    strategy_ = lookup_.is_indexed_ ? Strategy::kIndexedLoop : strategy_;
  }

  /// If even these matches are too many for memory, each row will run a query of its own.
  void load_block_table() {
    expr::Context& context = evaluator_.begin();
    std::vector<Value> values;
    for (const Row& row : block_.rows) {
      context.metadata = row.metadata;
      if (lookup_.find_keys(row, context, keys_)) {
        values.append_range(keys_.values());
      }
    }
    const Tuning& tuning = execution_.tuning;
    block_table_ = lookup_.foreign_->load(values, tuning.memory_budget / tuning.threads);
  }

  void join_by_sorting() {
    sorted_.emplace(*this);
    do {
      for (const Row& row : block_.rows) {
        lookup_.find_keys(row, evaluator_.begin(row), keys_);
        sorted_->add(row, keys_.keys());
      }
    } while (input_->next(block_, execution_.tuning.batch_rows));
    input_ = sorted_->finish(*lookup_.foreign_);
  }

  void find_matches(const Row& row) {
    expr::Context& context = evaluator_.begin(row);
    const bool has_keys = lookup_.find_keys(row, context, keys_);
    const JoinTable* table = block_table_ ? &*block_table_ : whole_table_.get();
    if (sorted_) {
      matches_ = sorted_->next_matches();
    } else if (table != nullptr && keys_.values().size() == 1) {
      matches_ = table->find(keys_.keys().front());
    } else if (table != nullptr) {
      table->find_any(keys_.keys(), gathered_);
      matches_ = gathered_;
    }
    const bool is_found = has_keys && (sorted_ || table != nullptr);
    if (!is_found || !lookup_.shared_plan_ || !lookup_.shared_plan_->empty()) {
      start_subquery(row, is_found);
    }
  }

  void start_subquery(const Row& row, bool reads_matches) {
    subquery_ = std::make_unique<Subquery>();
    Subquery& subquery = *subquery_;
    const bool is_shared = reads_matches && lookup_.shared_plan_;
    if (!is_shared) {
      const Parsing parsing = lookup_.parsing_for(row, evaluator_.context(), subquery.arena);
      std::vector<Value> values;
      for (const Value value : keys_.values()) {
        values.push_back(value.copy_to(subquery.arena));
      }
      subquery.plan =
          reads_matches ? lookup_.plan_after_keys(parsing) : lookup_.plan_whole(parsing, values);
    }
    subquery.stream = open_plan(is_shared ? *lookup_.shared_plan_ : subquery.plan, execution_,
                                reads_matches ? stream_of(matches_, execution_) : nullptr);
    subquery.reader.emplace(*subquery.stream);
  }

  /// The match is valid until the next call.
  std::optional<View> next_match() {
    if (subquery_) {
      const Row* match = subquery_->reader->peek(execution_.tuning.batch_rows);
      if (match == nullptr) {
        return std::nullopt;
      }
      subquery_->reader->pop();
      return match->document;
    }
    if (matches_.empty()) {
      return std::nullopt;
    }
    return std::exchange(matches_, matches_.subspan(1)).front();
  }

  View kept_fields(const Row& row) {
    return lookup_.kept_fields_ ? lookup_.kept_fields_->keep(row.document, kept_) : row.document;
  }

  void write_nested(const Row& row, Batch& batch) {
    array_.clear();
    while (const std::optional<View> match = next_match()) {
      array_.push(*match);
    }
    lookup_.as_.write_with(kept_fields(row), Value::array(array_.view()), output_);
    emit(row, batch);
  }

  /// False if the batch is full before the row is done.
  bool write_unwound(const Row& row, Batch& batch, size_t wanted) {
    const View local = kept_fields(row);
    while (const std::optional<View> match = next_match()) {
      lookup_.unwind_->write(local, *match, emitted_++, output_);
      emit(row, batch);
      if (batch.is_full(wanted)) {
        return false;
      }
    }
    if (std::exchange(emitted_, 0) == 0 && lookup_.unwind_->keeps_empty()) {
      array_.clear();
      lookup_.as_.write_with(local, Value::array(View()), array_);
      lookup_.unwind_->write(array_.view(), {}, Value::null(), output_);
      emit(row, batch);
    }
    return true;
  }

  void emit(const Row& source, Batch& batch) {
    batch.add_copy({output_.view(), source.id, source.metadata});
    output_.clear();
  }

  const LookupStage& lookup_;
  Strategy strategy_;
  Evaluator evaluator_;
  JoinKeys keys_;

  Batch block_;
  size_t position_ = 0;
  size_t scans_ = 0;

  std::shared_ptr<const JoinTable> whole_table_;
  bool is_too_large_ = false;
  std::optional<JoinTable> block_table_;
  std::optional<SortedJoin> sorted_;

  /// Of the row at hand.
  std::span<const View> matches_;
  std::vector<View> gathered_;
  std::unique_ptr<Subquery> subquery_;
  int64_t emitted_ = 0;

  bson::Builder kept_;
  bson::Builder array_;
  bson::Builder output_;
};

StreamPointer LookupStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<LookupStream>(*this, execution, std::move(input));
}

}  // namespace sheaf::query
