#pragma once

#include <optional>

#include "expr/sort_order.h"
#include "query/pipeline.h"

namespace sheaf::query {

/// `$sort`. It is stable: rows that tie keep the order of the input.
class SortStage : public Stage {
 public:
  /// With `limit` it gives only the first so many, and holds little more than those.
  explicit SortStage(expr::SortOrder order, std::optional<uint64_t> limit = {})
      : Stage("$sort", order.specification(), Flow::kShares),
        order_(std::move(order)),
        limit_(limit) {}

  const expr::SortOrder& order() const { return order_; }
  std::optional<uint64_t> limit() const { return limit_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override { order_.add_dependencies(needed); }
  bool lets_filter_pass(std::string_view /*path*/) const override { return !limit_; }
  double estimate_rows(double input_rows) const override;
  std::string_view plan_name() const override { return "SORT"; }
  void describe(bson::Builder& output) const override;

 private:
  expr::SortOrder order_;
  std::optional<uint64_t> limit_;
};

void parse_sort(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
