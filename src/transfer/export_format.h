#pragma once

#include <memory>
#include <span>
#include <string>

#include "bson/json.h"

namespace sheaf::transfer {

/// Turns documents into text. Thread-safe.
class ExportFormat {
 public:
  /// The text before the first document, between two, and after the last.
  struct Frame {
    std::string opening;
    std::string_view separator;
    std::string_view closing;
  };

  virtual ~ExportFormat() = default;

  virtual Frame frame() const = 0;
  virtual void append(std::string& text, bson::View document) const = 0;
};

struct JsonExportOptions {
  bson::JsonStyle style = bson::JsonStyle::kLossless;
  bool as_array = false;
  bool pretty = false;
};

struct TableExportOptions {
  char delimiter = ',';
  bool has_header = true;
  /// Otherwise an apostrophe goes before text that a spreadsheet would run.
  bool allows_formulas = false;
};

std::unique_ptr<ExportFormat> make_json_export(JsonExportOptions options);

/// `fields` are dotted paths, in which a numeral may select an array's item.
std::unique_ptr<ExportFormat> make_table_export(std::span<const std::string> fields,
                                                TableExportOptions options);

}  // namespace sheaf::transfer
