#pragma once

#include <optional>

#include "base/file.h"
#include "query/stream.h"

namespace sheaf::query {

/// Rows that are written once and then read in order, any number of times. Those that do not fit
/// in the budget go to a temporary file.
class Spool {
 public:
  /// `owner` is charged with what spills.
  Spool(const Stream& owner, size_t budget) : owner_(owner), budget_(budget) {}

  void add(const Row& row);
  /// Ends the adding, and goes to the first row.
  void rewind();
  /// Null at the end. The row is valid until the next call.
  const Row* next();

  /// Rewinds, and gives the rows as a stream, which must not outlive this object.
  StreamPointer replay();

 private:
  const Stream& owner_;
  size_t budget_;
  Batch held_;
  std::optional<SpillFile> file_;
  bool is_sealed_ = false;
  size_t position_ = 0;
  std::string bytes_;
  Row current_;
};

/// A stream of `documents`, which must outlive it.
StreamPointer stream_of(std::span<const bson::View> documents, Execution& execution);

}  // namespace sheaf::query
