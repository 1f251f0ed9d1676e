#include "query/stages/listed.h"

#include "query/stream.h"

namespace sheaf::query {
namespace {

class ListedStream : public Stream {
 public:
  ListedStream(const ListedStage& stage, Execution& execution)
      : Stream(stage, execution), left_(stage.documents()) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    for (; !left_.empty() && batch.rows.size() < wanted; left_ = left_.subspan(1)) {
      batch.rows.push_back({left_.front()});
    }
    return !left_.empty();
  }

  std::span<const bson::Document> left_;
};

}  // namespace

StreamPointer ListedStage::open(StreamPointer /*input*/, Execution& execution) const {
  return std::make_unique<ListedStream>(*this, execution);
}

void parse_report(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  const Execution& execution = *parsing.execution;
  invariant(execution.host != nullptr, "only a command asks for a report");
  pipeline.push_back(std::make_shared<ListedStage>(
      stage.name, execution.host->report(stage, parsing.name, execution.transaction()),
      stage.value));
}

}  // namespace sheaf::query
