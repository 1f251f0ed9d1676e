#pragma once

#include "catalog/collection.h"
#include "query/stage.h"

namespace sheaf::query {

/// IXSCAN: the records that one search of an index finds.
class IndexScanStage : public Stage {
 public:
  struct Settings {
    const catalog::CollectionIndex* index;
    std::shared_ptr<const index::Access> access;
    /// Conditions on paths that the keys cover, tested before anything is fetched; or null.
    expr::FilterPointer key_filter;
    /// Whether rows have a document made of their keys. Otherwise theirs is empty.
    bool covers = false;
  };

  explicit IndexScanStage(Settings settings)
      : Stage(settings.access->skips_repeats ? "DISTINCT_SCAN" : "IXSCAN", {}, Flow::kSource),
        settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void describe(bson::Builder& output) const override;

 private:
  Settings settings_;
};

/// The stage in which an index looks at each fetched document again, such as TEXT_MATCH.
class RefineStage : public Stage {
 public:
  explicit RefineStage(std::shared_ptr<const index::Access> access)
      : Stage(access->refining_stage(), {}, Flow::kEachRow), access_(std::move(access)) {}

  const index::Access& access() const { return *access_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void describe(bson::Builder& output) const override { access_->describe_refining(output); }

 private:
  std::shared_ptr<const index::Access> access_;
};

}  // namespace sheaf::query
