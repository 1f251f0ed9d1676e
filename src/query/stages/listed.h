#pragma once

#include <vector>

#include "query/pipeline.h"

namespace sheaf::query {

/// A source of documents that are known before the query runs.
class ListedStage : public Stage {
 public:
  ListedStage(std::string_view name, std::vector<bson::Document> documents,
              bson::Value specification = {})
      : Stage(name, specification, Flow::kSource), documents_(std::move(documents)) {}

  std::span<const bson::Document> documents() const { return documents_; }

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  double estimate_rows(double /*input_rows*/) const override {
    return static_cast<double>(documents_.size());
  }

 private:
  std::vector<bson::Document> documents_;
};

/// A stage whose documents describe the server; see `Host::report`.
void parse_report(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
