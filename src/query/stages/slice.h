#pragma once

#include <cstdint>

#include "query/pipeline.h"

namespace sheaf::query {

class LimitStage : public Stage {
 public:
  explicit LimitStage(int64_t rows) : Stage("$limit", rows) {}

  int64_t rows() const { return specification().as_integer(); }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& /*needed*/) const override {}
  double estimate_rows(double input_rows) const override;
  std::string_view plan_name() const override { return "LIMIT"; }
  void describe(bson::Builder& output) const override;
};

class SkipStage : public Stage {
 public:
  explicit SkipStage(int64_t rows) : Stage("$skip", rows) {}

  int64_t rows() const { return specification().as_integer(); }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& /*needed*/) const override {}
  double estimate_rows(double input_rows) const override;
  std::string_view plan_name() const override { return "SKIP"; }
  void describe(bson::Builder& output) const override;
};

/// How many rows `stages` take from their input at most, if their leading slices bound that.
std::optional<uint64_t> rows_taken_by(std::span<const StagePointer> stages);

void parse_limit(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);
void parse_skip(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
