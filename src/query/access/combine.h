#pragma once

#include <vector>

#include "query/stage.h"

namespace sheaf::query {

/// OR: the rows of each branch in turn, without a record twice.
class UnionStage : public Stage {
 public:
  explicit UnionStage(std::vector<Plan> branches)
      : Stage("OR", {}, Flow::kSource), branches_(std::move(branches)) {}

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  std::span<const Plan> branches() const override { return branches_; }

 private:
  std::vector<Plan> branches_;
};

/// AND_HASH: the rows of the second branch, in its order, whose records the first also finds.
class IntersectionStage : public Stage {
 public:
  explicit IntersectionStage(std::vector<Plan> branches)
      : Stage("AND_HASH", {}, Flow::kSource), branches_(std::move(branches)) {}

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  std::span<const Plan> branches() const override { return branches_; }

 private:
  std::vector<Plan> branches_;
};

}  // namespace sheaf::query
