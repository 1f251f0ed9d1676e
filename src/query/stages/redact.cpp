#include "query/stages/redact.h"

#include "expr/operator.h"
#include "query/row_reader.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

constexpr std::string_view kKeep = "keep";
constexpr std::string_view kPrune = "prune";
constexpr std::string_view kDescend = "descend";

class RedactStage : public Stage {
 public:
  RedactStage(bson::Field stage, expr::Scope scope)
      : Stage(stage.name, stage.value, Flow::kEachRow) {
    scope.constants.insert(scope.constants.end(),
                           {{"KEEP", kKeep}, {"PRUNE", kPrune}, {"DESCEND", kDescend}});
    expr::Parser parser(scope);
    current_slot_ = parser.declare("CURRENT");
    verdict_ = parser.parse(stage.value);
  }

  StreamPointer open(StreamPointer input, Execution& execution) const override;

  /// What is left of `value`, a part of `root`; missing if nothing is.
  Value redacted(Value value, View root, expr::Context& context) const {
    if (!value.is_document() && !value.is_array()) {
      return value;
    }
    if (value.is_document()) {
      if (const std::string_view verdict = judge(value, root, context); verdict != kDescend) {
        return verdict == kKeep ? value : Value();
      }
    }
    Builder kept;
    for (const auto& [name, part] : value.as_view()) {
      if (const Value left = redacted(part, root, context); left.is_present()) {
        value.is_array() ? kept.push(left) : kept.append(name, left);
      }
    }
    return Value::borrow(value.type(), kept.finish(*context.arena).bytes());
  }

 private:
  std::string_view judge(Value document, View root, expr::Context& context) const {
    context.variables.resize(std::max(context.variables.size(), current_slot_ + 1));
    context.variables[current_slot_] = document;
    const Value result = verdict_->evaluate(root, context);
    const std::string_view verdict = result.is_string() ? result.as_string() : "";
    if (verdict != kKeep && verdict != kPrune && verdict != kDescend) {
      fail(Code{17053}, "the expression of $redact must give $$KEEP, $$PRUNE or $$DESCEND");
    }
    return verdict;
  }

  size_t current_slot_;
  expr::ExpressionPointer verdict_;
};

class RedactStream : public ExpandingStream {
 public:
  RedactStream(const RedactStage& stage, Execution& execution, StreamPointer input)
      : ExpandingStream(stage, execution, std::move(input)), redact_(stage) {}

 private:
  bool expand(const Row& row, Batch& batch, size_t /*wanted*/) override {
    const Value left = redact_.redacted(row.document, row.document, evaluator_.begin(row));
    if (left.is_present()) {
      batch.add_copy({left.as_view(), row.id, row.metadata});
    }
    return true;
  }

  const RedactStage& redact_;
};

StreamPointer RedactStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<RedactStream>(*this, execution, std::move(input));
}

}  // namespace

void parse_redact(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  pipeline.push_back(std::make_shared<RedactStage>(stage, parsing.scope));
}

}  // namespace sheaf::query
