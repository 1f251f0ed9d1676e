#include "query/stages/match.h"

#include "query/stream.h"

namespace sheaf::query {
namespace {

/// Nothing is known about documents that other stages have made.
constexpr double kGuessedSelectivity = 0.5;

class MatchStream : public Stream {
 public:
  MatchStream(const MatchStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)),
        filter_(*stage.filter()),
        evaluator_(execution) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    input_->next(batch, wanted);
    std::erase_if(batch.rows, [&](const Row& row) {
      return !filter_.matches(row.document, evaluator_.begin(row));
    });
    return !input_->is_finished();
  }

  const expr::Filter& filter_;
  Evaluator evaluator_;
};

}  // namespace

StreamPointer MatchStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<MatchStream>(*this, execution, std::move(input));
}

double MatchStage::estimate_rows(double input_rows) const {
  return input_rows * kGuessedSelectivity;
}

void MatchStage::describe(bson::Builder& output) const {
  describe_filter(name(), filter_, output);
}

void parse_match(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  if (!stage.value.is_document()) {
    fail(Code{15959}, "$match takes a filter, which is an object");
  }
  expr::FilterPointer filter = expr::parse_filter(stage.value.as_view(), parsing.scope);
  if (!pipeline.empty() && contains(*filter, expr::Filter::Kind::kText) &&
      (pipeline.size() > 1 || as<MatchStage>(pipeline.front()) == nullptr)) {
    fail(Code{17313}, "$match with $text is only allowed as the first pipeline stage");
  }
  pipeline.push_back(std::make_shared<MatchStage>(std::move(filter)));
}

void describe_filter(std::string_view name, const expr::FilterPointer& filter,
                     bson::Builder& output) {
  if (filter) {
    output.open_document(name);
    filter->write(output);
    output.close();
  }
}

}  // namespace sheaf::query
