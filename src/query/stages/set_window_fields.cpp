#include "query/stages/set_window_fields.h"

#include "bson/options.h"
#include "expr/projection_rules.h"
#include "query/sorted_rows.h"
#include "query/spool.h"
#include "query/stages/keep_fields.h"
#include "query/window/window_function.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;
using bson::View;

/// The result of one function, which the stream has put among the variables.
class Result final : public expr::Expression {
 public:
  explicit Result(size_t slot) : slot_(slot) {}

  Value evaluate(View /*root*/, expr::Context& context) const override {
    return context.variables[slot_];
  }
  void add_dependencies(expr::Dependencies& /*dependencies*/) const override {}

 private:
  size_t slot_;
};

class WindowStage : public Stage {
 public:
  WindowStage(const bson::Options& options, const expr::Scope& scope)
      : Stage("$setWindowFields", options.view()),
        partition_by(expr::parse_expression(
            options.has("partitionBy") ? options["partitionBy"] : Value::null(), scope)),
        order(options.document("sortBy").value_or(View()), scope),
        collator(scope.collator) {
    order.add_dependencies(function_needs);
    expr::FieldRule rules;
    for (const auto& [path, definition] : options.required_document("output")) {
      rules.add(expr::Path::strict(path),
                {.action = expr::FieldRule::Action::kCompute,
                 .expression = std::make_shared<Result>(functions.size())});
      add_function(path, definition, scope);
    }
    writer = expr::projection_by_rules(std::move(rules), true);
  }

  StreamPointer open(StreamPointer input, Execution& execution) const override;

  void add_needs(expr::Dependencies& needed) const override {
    needed.add(function_needs);
    partition_by->add_dependencies(needed);
    writer->add_dependencies(needed);
  }

  expr::ExpressionPointer partition_by;
  expr::SortOrder order;
  const bson::Collator* collator;
  std::vector<WindowFunction> functions;
  /// Puts their results where `$addFields` would.
  expr::ProjectionPointer writer;
  expr::Dependencies function_needs;

 private:
  void add_function(std::string_view path, Value definition, const expr::Scope& scope) {
    const View fields = definition.is_document() ? definition.as_view() : View();
    const auto function =
        std::ranges::find_if(fields, [](bson::Field field) { return field.name != "window"; });
    if (fields.count() != (fields.contains("window") ? 2 : 1) || function == View::end()) {
      fail(Code::kFailedToParse, "the output '{}' needs one function, and perhaps a window", path);
    }
    functions.push_back(
        parse_window_function({*function, fields["window"], order, scope, function_needs}));
  }
};

/// Sorts its input, and then holds one partition at a time: in memory only the fields that the
/// functions read, and the whole rows in a spool.
class WindowStream : public Stream {
 public:
  WindowStream(const WindowStage& stage, Execution& execution, StreamPointer input)
      : Stream(stage, execution, std::move(input)),
        window_(stage),
        read_fields_(stage.function_needs),
        evaluator_(execution),
        sorted_(*this) {}

 private:
  bool produce(Batch& batch, size_t wanted) override {
    if (input_) {
      sort_input();
    }
    while (!batch.is_full(wanted)) {
      if (position_ == partition_.size()) {
        if (!has_row_) {
          return false;
        }
        load_partition();
      }
      write_row(batch);
    }
    return true;
  }

  void sort_input() {
    std::string key;
    std::exchange(input_, nullptr)->for_each_row([&](const Row& row) {
      expr::Context& context = evaluator_.begin(row);
      const Value partition = window_.partition_by->evaluate(row.document, context);
      if (partition.is_array()) {
        fail(Code::kTypeMismatch, "the partitionBy of $setWindowFields cannot give an array");
      }
      key.clear();
      bson::append_key(key, partition.is_nullish() ? Value::null() : partition, window_.collator);
      window_.order.append_key(key, row.document, context);
      sorted_.add(key, row);
    });
    has_row_ = sorted_.next();
  }

  void load_partition() {
    const std::string key(
        sorted_.key().substr(0, bson::key_length(sorted_.key(), bson::Direction::kAscending)));
    const size_t budget = execution_.tuning.memory_budget;
    rows_.emplace(*this, budget / 4);
    partition_.clear();
    arena_.clear();
    position_ = 0;
    for (; has_row_ && sorted_.key().starts_with(key); has_row_ = sorted_.next()) {
      execution_.interrupt().check();
      const Row row = sorted_.row();
      rows_->add(row);
      partition_.push_back(read_fields_.keep(row.document, builder_).copy_to(arena_));
      if (arena_.size() > std::max(budget, limits::kDefaultMemoryBudget)) {
        fail(Code::kExceededMemoryLimit,
             "the fields that $setWindowFields reads of one partition exceed the memory budget");
      }
    }
    rows_->rewind();
    columns_.clear();
    for (const WindowFunction& function : window_.functions) {
      columns_.push_back(function(partition_, evaluator_.begin()));
    }
  }

  void write_row(Batch& batch) {
    const Row& row = *rows_->next();
    expr::Context& context = evaluator_.begin(row);
    results_.clear();
    for (const Column& column : columns_) {
      results_.push_back(column(position_, context));
    }
    context.variables.swap(results_);
    builder_.clear();
    window_.writer->apply(row.document, context, builder_);
    batch.add_copy({builder_.view(), row.id, row.metadata});
    ++position_;
  }

  const WindowStage& window_;
  FieldSet read_fields_;
  Evaluator evaluator_;
  SortedRows sorted_;
  bool has_row_ = false;

  std::optional<Spool> rows_;
  Arena arena_;
  std::vector<View> partition_;
  std::vector<Column> columns_;
  size_t position_ = 0;
  std::vector<Value> results_;
  Builder builder_;
};

StreamPointer WindowStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<WindowStream>(*this, execution, std::move(input));
}

}  // namespace

void parse_set_window_fields(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  const auto options = bson::Options::of(stage.value, stage.name);
  options.allow({"partitionBy", "sortBy", "output"});
  pipeline.push_back(std::make_shared<WindowStage>(options, parsing.scope));
}

}  // namespace sheaf::query
