#pragma once

#include <optional>

#include "bson/options.h"
#include "expr/expression.h"
#include "query/join/foreign_side.h"
#include "query/stages/unwind.h"

namespace sheaf::query {

/// `$lookup`. The matches of a row are found in two steps, either of which may be absent: foreign
/// documents that equal one of the row's values, and then a pipeline over those.
class LookupStage : public Stage {
 public:
  enum class Strategy {
    /// One scan of the foreign side for each batch of rows.
    kNestedLoop,
    /// One search of an index for each batch of rows.
    kIndexedLoop,
    /// One scan into a table. If that outgrows the memory budget, an index or sorting takes over.
    kHash,
  };

  LookupStage(bson::Field stage, const Parsing& parsing);

  const expr::Path& output_path() const { return as_; }
  bool is_fused() const { return unwind_ != nullptr; }
  /// The same stage, giving one row for each match as `unwind` would.
  StagePointer fused_with(std::shared_ptr<const UnwindStage> unwind) const;

  /// A search of the foreign side, if it has no index and one would suit so many rows.
  std::optional<Query> wanted_search(double input_rows, Arena& arena) const;

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override;
  bool lets_filter_pass(std::string_view path) const override;
  bool is_one_to_one() const override { return !is_fused(); }
  StagePointer specialise(double input_rows, std::span<const StagePointer> later) const override;
  void describe(bson::Builder& output) const override;

 private:
  friend class LookupStream;

  void parse_sides(const bson::Options& options);
  void choose_strategy(double input_rows);

  /// Replaces `keys` with those of `row`. False if they would miss a match, as for an array that
  /// `$expr` compares whole: the row then needs a query of its own.
  bool find_keys(const Row& row, expr::Context& context, JoinKeys& keys) const;
  /// The surroundings of the pipeline for `row`, with its variables copied to `arena`.
  Parsing parsing_for(const Row& row, expr::Context& context, Arena& arena) const;
  /// One row's plan: for the documents that its keys have found, or from the collection on.
  Plan plan_after_keys(const Parsing& parsing) const;
  Plan plan_whole(const Parsing& parsing, std::span<const bson::Value> values) const;
  bool has_keys() const { return local_path_ || compared_variable_; }

  Parsing parsing_;
  catalog::Name from_;
  expr::Path as_;
  std::vector<std::pair<std::string_view, expr::ExpressionPointer>> variables_;
  bson::View pipeline_;
  /// 1 if the pipeline starts with a stage that must precede the test of `foreignField`.
  int head_stages_ = 0;
  /// What runs on the documents that the keys have found, unless it depends on the row.
  std::optional<Plan> shared_plan_;

  /// Nothing if every row needs a query of its own.
  std::optional<ForeignSide> foreign_;
  /// A row's keys come from `localField`, or from the variable that `$expr` compares, or are null.
  std::optional<expr::Path> local_path_;
  expr::Path foreign_path_;
  expr::ExpressionPointer compared_variable_;

  bool is_indexed_ = false;
  Strategy strategy_ = Strategy::kNestedLoop;
  std::optional<FieldSet> kept_fields_;
  std::shared_ptr<const UnwindStage> unwind_;
};

void parse_lookup(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
