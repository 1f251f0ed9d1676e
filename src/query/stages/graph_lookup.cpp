#include "query/stages/graph_lookup.h"

#include <unordered_set>

#include "bson/options.h"
#include "expr/expression.h"
#include "query/join/foreign_side.h"
#include "query/row_reader.h"
#include "query/subquery.h"

namespace sheaf::query {
namespace {

using bson::Value;
using bson::View;

ForeignSide parse_foreign_side(const bson::Options& options, const Parsing& parsing) {
  Query query(parsing, named_collection(options.required("from"), parsing, "$graphLookup"));
  query.add_filter(expr::parse_filter(options.document("restrictSearchWithMatch").value_or(View()),
                                      parsing.scope));
  return {std::move(query), expr::Path::strict(options.required_string("connectToField"))};
}

class GraphLookupStage : public Stage {
 public:
  GraphLookupStage(const bson::Options& options, const Parsing& parsing)
      : Stage("$graphLookup", options.view()),
        foreign(parse_foreign_side(options, parsing)),
        start(expr::parse_expression(options.required("startWith"), parsing.scope)),
        edge(expr::Path::strict(options.required_string("connectFromField"))),
        output(expr::Path::strict(options.required_string("as"))) {
    foreign.ignore_missing();
    if (const auto name = options.string("depthField")) {
      depth_path = expr::Path::strict(*name);
    }
    if (options["maxDepth"].is_present()) {
      max_depth = options["maxDepth"].to_exact_integer().value_or(-1);
    }
    if (max_depth < 0) {
      fail(Code{40101}, "the maxDepth of $graphLookup is a whole number that is not negative");
    }
  }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override { start->add_dependencies(needed); }
  bool lets_filter_pass(std::string_view path) const override {
    return !expr::paths_overlap(path, output.steps().front().name);
  }
  bool is_one_to_one() const override { return true; }

  ForeignSide foreign;
  expr::ExpressionPointer start;
  expr::Path edge;
  expr::Path output;
  std::optional<expr::Path> depth_path;
  int64_t max_depth = INT64_MAX;
};

class GraphLookupStream : public ExpandingStream {
 public:
  GraphLookupStream(const GraphLookupStage& stage, Execution& execution, StreamPointer input)
      : ExpandingStream(stage, execution, std::move(input)),
        graph_(stage),
        frontier_(stage.foreign.collator()),
        queries_left_(queries_worth_a_table(stage.foreign)) {}

 private:
  /// Queries are run until they have cost as much as one table of the whole graph would.
  static int64_t queries_worth_a_table(const ForeignSide& foreign) {
    using namespace join_cost;
    const auto rows = static_cast<double>(foreign.size().entries);
    return static_cast<int64_t>(rows * kHashedRow /
                                (kPlanning + (foreign.is_indexed() ? 0 : rows * kScannedRow)));
  }

  bool expand(const Row& row, Batch& batch, size_t /*wanted*/) override {
    expr::Context& context = evaluator_.begin(row);
    frontier_.clear();
    const Value start = graph_.start->evaluate(row.document, context);
    if (start.is_array()) {
      for (const auto& [index, item] : start.as_view()) {
        frontier_.add(item);
      }
    } else if (start.is_present()) {
      frontier_.add(start);
    }
    visited_.clear();
    found_.clear();
    for (int64_t depth = 0; depth <= graph_.max_depth && !frontier_.values().empty(); ++depth) {
      context.check_interrupt();
      advance(depth, *context.arena);
    }
    graph_.output.write_with(row.document, Value::array(found_.view()), builder_);
    emit(row, batch);
    return true;
  }

  /// Visits what the frontier reaches, and makes their edges the next frontier.
  void advance(int64_t depth, Arena& arena) {
    std::vector<View> reached;
    table_for_frontier().find_any(frontier_.keys(), reached);
    frontier_.clear();
    for (const View document : reached) {
      const Value id = document["_id"];
      if (!visited_.insert(bson::key_of(id.is_present() ? id : document)).second) {
        continue;
      }
      found_.push_document();
      if (graph_.depth_path) {
        graph_.depth_path->write_with(document, depth, found_);
      } else {
        found_.append_all(document);
      }
      found_.close();
      graph_.edge.for_each_value(document,
                                 [&](Value value) { frontier_.add(value.copy_to(arena)); });
    }
  }

  const JoinTable& table_for_frontier() {
    if (queries_left_-- == 0) {
      whole_graph_ = graph_.foreign.load(execution_.tuning.memory_budget);
    }
    if (whole_graph_) {
      return *whole_graph_;
    }
    level_ = graph_.foreign.load(frontier_.values(), limits::kDefaultMemoryBudget);
    if (!level_) {
      fail(Code{40099}, "$graphLookup reached more documents than one result can hold");
    }
    return *level_;
  }

  const GraphLookupStage& graph_;
  JoinKeys frontier_;
  int64_t queries_left_;
  std::optional<JoinTable> whole_graph_;
  std::optional<JoinTable> level_;
  std::unordered_set<std::string> visited_;
  bson::Builder found_;
};

StreamPointer GraphLookupStage::open(StreamPointer input, Execution& execution) const {
  return std::make_unique<GraphLookupStream>(*this, execution, std::move(input));
}

}  // namespace

void parse_graph_lookup(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  const auto options = bson::Options::of(stage.value, stage.name);
  options.allow({"from", "startWith", "connectFromField", "connectToField", "as", "maxDepth",
                 "depthField", "restrictSearchWithMatch"});
  pipeline.push_back(std::make_shared<GraphLookupStage>(options, parsing));
}

}  // namespace sheaf::query
