#include "query/access/index_scan.h"

#include "query/stages/match.h"
#include "query/stream.h"

namespace sheaf::query {
namespace {

class IndexScanStream : public Stream {
 public:
  IndexScanStream(const IndexScanStage& stage, Execution& execution)
      : Stream(stage, execution),
        settings_(stage.settings()),
        reader_(settings_.access->open(settings_.covers || settings_.key_filter)),
        evaluator_(execution) {}

  void suspend() override { reader_->suspend(); }

 private:
  bool produce(Batch& batch, size_t wanted) override {
    index::Reading reading{execution_.transaction(), execution_.interrupt(), batch.arena};
    const bool more = reader_->read(reading, wanted, batch.rows);
    note_all(reading);
    if (settings_.key_filter) {
      std::erase_if(batch.rows, [&](const Row& row) {
        return !settings_.key_filter->matches(row.document, evaluator_.begin());
      });
      for (Row& row : batch.rows) {
        row.document = settings_.covers ? row.document : bson::View();
      }
    }
    return more;
  }

  std::optional<uint64_t> count_quickly() override {
    if (settings_.key_filter) {
      return std::nullopt;
    }
    Arena arena;
    index::Reading reading{execution_.transaction(), execution_.interrupt(), arena};
    const std::optional<uint64_t> hits = reader_->count(reading);
    note_all(reading);
    return hits;
  }

  void note_all(const index::Reading& reading) {
    note(Counter::kKeys, reading.keys_examined);
    note(Counter::kDocuments, reading.documents_examined);
    note(Counter::kSeeks, reading.seeks);
  }

  const IndexScanStage::Settings& settings_;
  std::unique_ptr<index::Reader> reader_;
  Evaluator evaluator_;
};

class RefineStream : public Stream {
 public:
  RefineStream(const RefineStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)), refine_(stage) {}

  StreamPointer carve(uint64_t rows) override {
    auto piece = std::make_unique<RefineStream>(refine_, execution_, input_->carve(rows));
    piece->may_be_stale_ = may_be_stale_;
    return piece;
  }

  void suspend() override {
    may_be_stale_ = true;
    Stream::suspend();
  }

 private:
  bool produce(Batch& batch, size_t wanted) override {
    input_->next(batch, wanted);
    std::erase_if(batch.rows, [&](const Row& row) {
      return !refine_.access().refine(row.document, may_be_stale_);
    });
    return !input_->is_finished();
  }

  /// A reader gives a count only where refining would keep every hit.
  std::optional<uint64_t> count_quickly() override { return input_->count(); }

  const RefineStage& refine_;
  bool may_be_stale_ = false;
};

}  // namespace

StreamPointer IndexScanStage::open(StreamPointer /*input*/, Execution& execution) const {
  return std::make_unique<IndexScanStream>(*this, execution);
}

void IndexScanStage::describe(bson::Builder& output) const {
  const index::IndexSpec& spec = settings_.index->spec();
  const std::vector<std::string>& arrays = settings_.index->state().array_paths;
  const bson::View pattern = settings_.access->key_pattern().value_or(spec.key);
  describe_filter("filter", settings_.key_filter, output);
  output.append("keyPattern", pattern)
      .append("indexName", spec.name)
      .append("collation", spec.document["collation"])
      .append("isMultiKey", !arrays.empty())
      .open_document("multiKeyPaths");
  for (const bson::Field field : pattern) {
    output.open_array(field.name);
    for (const std::string& path : arrays) {
      if (expr::path_starts_with(field.name, path)) {
        output.push(path);
      }
    }
    output.close();
  }
  output.close()
      .append("isUnique", settings_.index->is_unique())
      .append("isSparse", spec.sparse)
      .append("isPartial", spec.partial_filter != nullptr)
      .append("indexVersion", 2);
  settings_.access->describe(output);
}

StreamPointer RefineStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<RefineStream>(*this, execution, std::move(input));
}

}  // namespace sheaf::query
