#pragma once

#include <vector>

#include "expr/filter.h"
#include "query/stage.h"
#include "storage/format.h"

namespace sheaf::query {

/// FETCH: gives each row its document, and tests what the index could not decide.
class FetchStage : public Stage {
 public:
  struct Settings {
    storage::RecordTable table;
    /// Null to keep every document.
    expr::FilterPointer filter;
    /// Takes all ids first and fetches in their order, which keeps to few pages and lets threads
    /// share the work. Scores are lost.
    bool in_record_order = false;
    /// What the index has decided. It is tested again for ids that were found before a suspension.
    std::vector<expr::FilterPointer> decided;
  };

  explicit FetchStage(Settings settings)
      : Stage("FETCH", {}, Flow::kShares), settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void describe(bson::Builder& output) const override;

 private:
  Settings settings_;
};

}  // namespace sheaf::query
