#pragma once

#include "bson/compare.h"
#include "query/stage.h"

namespace sheaf::query {

/// Gives one document, `{values: [...]}`, with each value that the rows have at a path, in order.
/// As that document has to fit a reply, the stage never needs to spill.
class DistinctStage : public Stage {
 public:
  DistinctStage(std::string_view path, const bson::Collator* collator)
      : Stage("DISTINCT", {}, Flow::kShares), path_(path), collator_(collator) {}

  const expr::Path& path() const { return path_; }
  const bson::Collator* collator() const { return collator_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override;
  double estimate_rows(double /*input_rows*/) const override { return 1; }
  void describe(bson::Builder& output) const override { output.append("key", path_.dotted()); }

 private:
  expr::Path path_;
  const bson::Collator* collator_;
};

}  // namespace sheaf::query
