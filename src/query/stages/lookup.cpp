#include "query/stages/lookup.h"

#include <cmath>

#include "expr/equality.h"
#include "query/stages/match.h"
#include "query/subquery.h"

namespace sheaf::query {
namespace {

using bson::Value;
using bson::View;

Value only_operand(Value object, std::string_view name) {
  return object.is_document() && object.as_view().count() == 1 ? object.as_view()[name] : Value();
}

bool must_come_first(const StagePointer& stage) {
  const auto* match = as<MatchStage>(stage);
  return stage->flow() == Stage::Flow::kSource ||
         (match != nullptr && contains(*match->filter(), expr::Filter::Kind::kText));
}

struct Correlation {
  std::string_view path;
  std::string_view variable;
};

/// Finds `{$eq: ["$path", "$$variable"]}` in an expression that is true only if that is.
std::optional<Correlation> find_correlation(Value expression, View variables) {
  if (const Value all = only_operand(expression, "$and"); all.is_array()) {
    for (const auto& [index, part] : all.as_view()) {
      if (const auto found = find_correlation(part, variables)) {
        return found;
      }
    }
  }
  const Value sides = only_operand(expression, "$eq");
  for (size_t side = 0; sides.is_array() && side < 2; ++side) {
    const auto text = [&](size_t index) {
      const Value operand = sides.as_view().at(index);
      return operand.is_string() ? operand.as_string() : "";
    };
    const std::string_view field = text(side);
    const std::string_view variable = text(1 - side);
    if (field.starts_with('$') && !field.starts_with("$$") && variable.starts_with("$$") &&
        variables.contains(variable.substr(2)) && !variables.contains("CURRENT")) {
      return Correlation{field.substr(1), variable.substr(2)};
    }
  }
  return std::nullopt;
}

/// What `needed` reads of the documents that are put at `path`.
expr::Dependencies needs_below(const expr::Dependencies& needed, const std::string& path) {
  expr::Dependencies below{.whole_document = needed.whole_document};
  for (const std::string& read : needed.paths) {
    if (expr::path_starts_with(path, read)) {
      below.whole_document = true;
    } else if (expr::path_starts_with(read, path)) {
      below.paths.push_back(read.substr(path.size() + 1));
      below.whole_document |= expr::Path(below.paths.back()).steps().front().position.has_value();
    }
  }
  return below;
}

}  // namespace

LookupStage::LookupStage(bson::Field stage, const Parsing& parsing)
    : Stage(stage.name, stage.value, Flow::kEachRow), parsing_(parsing) {
  const auto options = bson::Options::of(stage.value, name());
  options.allow({"from", "as", "localField", "foreignField", "let", "pipeline"});
  as_ = expr::Path::strict(options.required_string("as"));
  pipeline_ = options.array("pipeline").value_or(View());
  from_ = source_collection(options["from"], pipeline_, parsing, name());
  if (options.has("localField") != options.has("foreignField") ||
      (!options.has("pipeline") && (!options.has("localField") || options.has("let")))) {
    fail(
        Code::kFailedToParse,
        "$lookup needs localField with foreignField, or a pipeline, or both; let needs a pipeline");
  }
  for (const auto& [variable, definition] : options.document("let").value_or(View())) {
    expr::check_variable_name(variable);
    variables_.emplace_back(variable, expr::parse_expression(definition, parsing.scope));
  }
  parse_sides(options);
  is_indexed_ = foreign_ && foreign_->is_indexed();
  strategy_ = is_indexed_ ? Strategy::kIndexedLoop : Strategy::kNestedLoop;
  if (foreign_ && !has_keys()) {
    strategy_ = Strategy::kHash;
  }
}

void LookupStage::parse_sides(const bson::Options& options) {
  const Query source(parsing_, from_);
  // Parsing once with placeholders finds the faults of a pipeline that no row may ever reach.
  Query whole = source;
  for (const auto& [variable, definition] : variables_) {
    whole.parsing.scope.constants.push_back({variable, Value::null()});
  }
  whole.add_stages(pipeline_);
  Pipeline own(whole.stages.begin() + std::ssize(source.stages), whole.stages.end());
  head_stages_ = !own.empty() && must_come_first(own.front()) ? 1 : 0;

  if (options.has("localField")) {
    local_path_ = expr::Path::strict(options.required_string("localField"));
    foreign_path_ = expr::Path::strict(options.required_string("foreignField"));
    if (variables_.empty()) {
      own.erase(own.begin(), own.begin() + head_stages_);
      shared_plan_ = plan_over_input(own, *parsing_.execution);
      whole.stages.resize(source.stages.size() + head_stages_);
      foreign_.emplace(std::move(whole), foreign_path_);
    } else if (head_stages_ == 0) {
      foreign_.emplace(source, foreign_path_);
    }
  } else if (variables_.empty() && !needs_of(whole.stages).is_volatile) {
    shared_plan_ = Plan();
    foreign_.emplace(std::move(whole), expr::Path());
  } else if (const Value filter = only_operand(pipeline_.front().value, "$match");
             filter.is_document() && head_stages_ == 0) {
    const View variables = options.document("let").value_or(View());
    if (const auto correlation = find_correlation(filter.as_view()["$expr"], variables)) {
      compared_variable_ = expr::parse_expression(variables[correlation->variable], parsing_.scope);
      foreign_.emplace(source, expr::Path::strict(correlation->path));
    }
  }
}

bool LookupStage::find_keys(const Row& row, expr::Context& context, JoinKeys& keys) const {
  keys.clear();
  if (compared_variable_) {
    const Value value = compared_variable_->evaluate(row.document, context);
    keys.add(value);
    return !value.is_array();
  }
  if (local_path_) {
    local_path_->for_each_value(row.document, [&](Value value) { keys.add(value); });
  }
  if (keys.values().empty()) {
    keys.add(Value::null());
  }
  return true;
}

Parsing LookupStage::parsing_for(const Row& row, expr::Context& context, Arena& arena) const {
  Parsing parsing = parsing_;
  parsing.scope.arena = &arena;
  for (const auto& [variable, definition] : variables_) {
    parsing.scope.constants.push_back(
        {variable, definition->evaluate(row.document, context).copy_to(arena)});
  }
  return parsing;
}

Plan LookupStage::plan_after_keys(const Parsing& parsing) const {
  Pipeline stages;
  parse_pipeline(pipeline_, parsing.nested(), stages);
  return plan_over_input(std::move(stages), *parsing.execution);
}

Plan LookupStage::plan_whole(const Parsing& parsing, std::span<const Value> values) const {
  Query query(parsing, from_);
  const auto place = std::ssize(query.stages) + head_stages_;
  query.add_stages(pipeline_);
  if (local_path_) {
    query.stages.insert(query.stages.begin() + place,
                        std::make_shared<MatchStage>(
                            expr::equal_to_any(foreign_path_, values, query.parsing.scope)));
  }
  return choose_plan(query).plan;
}

StagePointer LookupStage::fused_with(std::shared_ptr<const UnwindStage> unwind) const {
  auto fused = std::make_shared<LookupStage>(*this);
  fused->unwind_ = std::move(unwind);
  return fused;
}

StagePointer LookupStage::specialise(double input_rows, std::span<const StagePointer> later) const {
  if (!foreign_) {
    return nullptr;
  }
  auto special = std::make_shared<LookupStage>(*this);
  if (parsing_.execution->tuning.rewrites) {
    const expr::Dependencies needed = needs_of(later);
    special->kept_fields_.emplace(needed);
    if (pipeline_.empty()) {
      special->foreign_->keep_only(needs_below(needed, as_.dotted()));
    }
  }
  special->choose_strategy(input_rows);
  return special;
}

void LookupStage::choose_strategy(double input_rows) {
  using namespace join_cost;
  const Tuning& tuning = parsing_.execution->tuning;
  const auto foreign_rows = static_cast<double>(foreign_->size().entries);
  const double batches = std::ceil(input_rows / static_cast<double>(tuning.batch_rows));
  const double hash = foreign_rows * kHashedRow;
  const double loop = batches * kPlanning + (is_indexed_ ? input_rows * kIndexSeek
                                                         : batches * foreign_rows * kScannedRow);
  const bool fits = foreign_->table_bytes() <= static_cast<double>(tuning.memory_budget);
  if (hash < loop && (fits || !is_indexed_)) {
    strategy_ = Strategy::kHash;
  }
}

std::optional<Query> LookupStage::wanted_search(double input_rows, Arena& arena) const {
  using namespace join_cost;
  if (!foreign_ || !has_keys() || is_indexed_ ||
      input_rows * kIndexSeek > static_cast<double>(foreign_->size().entries) * kScannedRow) {
    return std::nullopt;
  }
  return foreign_->query_for_rare_value(arena);
}

void LookupStage::add_needs(expr::Dependencies& needed) const {
  if (as_.size() == 1) {
    const std::string& root = as_.dotted();
    std::erase_if(needed.paths, [&](auto& path) { return expr::path_starts_with(path, root); });
  }
  if (local_path_) {
    needed.paths.push_back(local_path_->dotted());
  }
  for (const auto& [variable, definition] : variables_) {
    definition->add_dependencies(needed);
  }
}

bool LookupStage::lets_filter_pass(std::string_view path) const {
  return !is_fused() && !expr::paths_overlap(path, as_.steps().front().name);
}

void LookupStage::describe(bson::Builder& output) const {
  static constexpr std::array kNames{"NestedLoopJoin", "IndexedLoopJoin", "HashJoin"};
  output.open_document(name()).append_all(specification().as_view());
  if (unwind_) {
    output.append("unwinding", unwind_->specification());
  }
  output.close().append("strategy", kNames[static_cast<size_t>(strategy_)]);
}

void parse_lookup(bson::Field stage, const Parsing& parsing, Pipeline& pipeline) {
  pipeline.push_back(std::make_shared<LookupStage>(stage, parsing));
}

}  // namespace sheaf::query
