#pragma once

#include "transfer/console.h"
#include "transfer/destination.h"
#include "transfer/stream.h"
#include "transfer/text_format.h"

namespace sheaf::transfer {

struct ImportOptions {
  /// Lists malformed records and goes on, where the first would end the import.
  bool skip_errors = false;
  /// Refuses input without any text, which is what a failed export leaves.
  bool needs_text = false;
  /// The most threads that parse at once; 0 for every core.
  size_t parsers = 0;
};

struct ImportResult {
  uint64_t applied = 0;
  /// Well-formed, but refused by the collection.
  uint64_t rejected = 0;
  /// Malformed, and left out as the options allowed.
  uint64_t skipped = 0;
};

/// Loads `input` in its order and in bounded memory, and commits. Whatever is left out is listed on
/// the console. Throws FailedToParse with a line, a column and a cause, before anything is changed.
ImportResult import_text(InputStream& input, TextFormat& format, Destination& destination,
                         const ImportOptions& options, Console& console);

}  // namespace sheaf::transfer
