#pragma once

#include "transfer/text_format.h"

namespace sheaf::transfer {

struct TableOptions {
  /// What becomes of a cell that is not of its column's type.
  enum class Grace { kStop, kAutoCast, kSkipField, kSkipRow };

  /// If not set, whichever of comma, semicolon, tab and bar divides the first row most.
  std::optional<char> delimiter;
  /// Makes a tab the delimiter of any first row that has one.
  bool expects_tabs = false;
  /// If not set, a point; and a file with another delimiter whose numbers could be read in two ways
  /// is refused.
  std::optional<char> decimal_mark;
  /// Whether quotes enclose cells. If not set they do, unless they would join rows of tabbed text.
  std::optional<bool> has_quotes;
  /// The headings. If there are none, the first row has them.
  std::vector<std::string> fields;
  size_t skipped_lines = 0;
  bool columns_have_types = false;
  bool ignore_blanks = false;
  bool use_array_index_fields = false;
  bool allow_ragged_rows = false;
  Grace grace = Grace::kStop;
};

/// CSV and TSV.
std::unique_ptr<TextFormat> make_table_format(TableOptions options);

}  // namespace sheaf::transfer
