#pragma once

#include <optional>

#include "query/pipeline.h"

namespace sheaf::query {

/// `$unwind`: one row for each item of an array.
class UnwindStage : public Stage {
 public:
  explicit UnwindStage(bson::Value specification);

  const expr::Path& path() const { return path_; }
  /// Where each item's position goes, if anywhere.
  const std::optional<expr::Path>& position_path() const { return position_path_; }
  /// Whether a row without items is kept.
  bool keeps_empty() const { return keeps_empty_; }

  /// Appends the fields of `document` with `item` in place of the array, and with `position`.
  void write(bson::View document, bson::Value item, bson::Value position,
             bson::Builder& output) const;

  StreamPointer open(StreamPointer input, Execution& execution) const override;
  void add_needs(expr::Dependencies& needed) const override;
  bool lets_filter_pass(std::string_view path) const override;
  double estimate_rows(double input_rows) const override;

 private:
  expr::Path path_;
  std::optional<expr::Path> position_path_;
  bool keeps_empty_ = false;
};

void parse_unwind(bson::Field stage, const Parsing& parsing, Pipeline& pipeline);

}  // namespace sheaf::query
