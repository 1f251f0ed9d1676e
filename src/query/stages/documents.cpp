#include "query/stages/documents.h"

#include "expr/expression.h"
#include "query/stream.h"

namespace sheaf::query {
namespace {

class DocumentsStream : public Stream {
 public:
  DocumentsStream(const Stage& stage, Execution& execution, const expr::Expression& documents)
      : Stream(stage, execution), documents_(documents), evaluator_(execution) {}

 private:
  bool produce(Batch& batch, size_t /*wanted*/) override {
    const bson::Value array = documents_.evaluate({}, evaluator_.begin());
    if (!array.is_array()) {
      fail(Code{5858203}, "$documents needs an array, not {}", type_name(array.type()));
    }
    for (const auto& [index, item] : array.as_view()) {
      if (!item.is_document()) {
        fail(Code{40228}, "the items of $documents must be objects, not {}",
             type_name(item.type()));
      }
      batch.rows.push_back({item.as_view()});
    }
    return false;
  }

  const expr::Expression& documents_;
  Evaluator evaluator_;
};

class DocumentsStage : public Stage {
 public:
  DocumentsStage(bson::Field stage, const expr::Scope& scope)
      : Stage(stage.name, stage.value, Flow::kSource),
        documents_(expr::parse_expression(stage.value, scope)) {}

  StreamPointer open(StreamPointer /*input*/, Execution& execution) const override {
    return std::make_unique<DocumentsStream>(*this, execution, *documents_);
  }
  void add_needs(expr::Dependencies& needed) const override {
    documents_->add_dependencies(needed);
  }
  double estimate_rows(double /*input_rows*/) const override {
    const bson::Value array = documents_->constant().value_or(bson::Value());
    return array.is_array() ? static_cast<double>(array.as_view().count()) : 1;
  }

 private:
  expr::ExpressionPointer documents_;
};

}  // namespace

void parse_documents(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  if (parsing.name.collection() != kNoCollection) {
    fail(Code::kInvalidNamespace, "$documents reads no collection: run it with db.aggregate()");
  }
  pipeline.push_back(std::make_shared<DocumentsStage>(stage, parsing.scope));
}

}  // namespace sheaf::query
