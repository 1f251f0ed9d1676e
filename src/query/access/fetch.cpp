#include "query/access/fetch.h"

#include <algorithm>

#include "query/access/record_set.h"
#include "query/stages/match.h"
#include "query/stream.h"
#include "storage/record_cursor.h"

namespace sheaf::query {
namespace {

using storage::RecordId;

class FetchStream : public Stream {
 public:
  FetchStream(const FetchStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), fetch_(stage), evaluator_(execution) {}

  void suspend() override {
    cursor_.reset();
    may_be_stale_ = true;
    Stream::suspend();
  }

 protected:
  bool produce(Batch& batch, size_t wanted) override {
    input_->next(batch, wanted);
    fetch(batch.rows);
    return !input_->is_finished();
  }

  std::optional<uint64_t> count_quickly() override {
    return fetch_.settings().filter || !input_ ? std::nullopt : input_->count();
  }

  /// Finds all records before it reads any, so that their reads from memory overlap.
  void fetch(std::vector<Row>& rows) {
    if (!cursor_) {
      cursor_.emplace(execution_.transaction(), fetch_.settings().table);
    }
    records_.clear();
    records_.reserve(rows.size());
    for (const Row& row : rows) {
      const std::optional<storage::Record>& record =
          records_.emplace_back(!row.document.empty() ? std::nullopt
                                : may_be_stale_       ? cursor_->find(row.id)
                                                      : cursor_->get(row.id));
      if (record) {
        __builtin_prefetch(record->stored.data() + kCacheLineBytes);
      }
    }
    size_t kept = 0;
    size_t examined = 0;
    for (size_t position = 0; position < rows.size(); ++position) {
      Row row = rows[position];
      const std::optional<storage::Record>& record = records_[position];
      examined += record.has_value() ? 1 : 0;
      row.document = record ? bson::View(record->payload().data()) : row.document;
      if (!row.document.empty() && matches(row)) {
        row.document = record ? bson::View(record->verified_payload().data()) : row.document;
        rows[kept++] = row;
      }
    }
    rows.resize(kept);
    note(Counter::kDocuments, examined);
  }

  const FetchStage& fetch_;
  /// Whether writes may have come between finding an id and fetching it.
  bool may_be_stale_ = false;

 private:
  static constexpr size_t kCacheLineBytes = 64;

  bool matches(const Row& row) {
    const FetchStage::Settings& settings = fetch_.settings();
    const auto holds = [&](const expr::FilterPointer& filter) {
      return filter->matches(row.document, evaluator_.begin(row));
    };
    return (!settings.filter || holds(settings.filter)) &&
           (!may_be_stale_ || std::ranges::all_of(settings.decided, holds));
  }

  Evaluator evaluator_;
  std::optional<storage::RecordCursor> cursor_;
  std::vector<std::optional<storage::Record>> records_;
};

class RecordOrderStream : public FetchStream {
 public:
  using FetchStream::FetchStream;

  uint64_t remaining() override {
    collect();
    return left_.size();
  }

  StreamPointer carve(uint64_t rows) override {
    auto piece = std::make_unique<RecordOrderStream>(fetch_, execution_, nullptr);
    piece->left_ = take(rows);
    piece->may_be_stale_ = may_be_stale_;
    return piece;
  }

 private:
  bool produce(Batch& batch, size_t wanted) override {
    for (const RecordId id : take(wanted)) {
      batch.rows.push_back({.id = id});
    }
    fetch(batch.rows);
    return !left_.empty();
  }

  void collect() {
    if (input_) {
      const StageTimer timer(counters_);
      RecordSet found;
      std::exchange(input_, nullptr)->for_each_row([&](const Row& row) { found.insert(row.id); });
      left_ = ids_ = found.in_order();
    }
  }

  std::span<const RecordId> take(uint64_t count) {
    collect();
    const std::span<const RecordId> taken = left_.first(std::min(count, left_.size()));
    left_ = left_.subspan(taken.size());
    return taken;
  }

  /// Empty in a carved piece, which borrows from the stream that it was carved from.
  std::vector<RecordId> ids_;
  std::span<const RecordId> left_;
};

}  // namespace

StreamPointer FetchStage::open(StreamPointer input, Execution& execution) const {
  if (settings_.in_record_order) {
    return std::make_unique<RecordOrderStream>(*this, execution, std::move(input));
  }
  return std::make_unique<FetchStream>(*this, execution, std::move(input));
}

void FetchStage::describe(bson::Builder& output) const {
  describe_filter("filter", settings_.filter, output);
  if (settings_.in_record_order) {
    output.append("inRecordOrder", true);
  }
}

}  // namespace sheaf::query
