#pragma once

#include <optional>
#include <string>

#include "transfer/batch.h"
#include "transfer/stream.h"

namespace sheaf::transfer {

/// A file of BSON documents end to end, with four-byte markers among them in an archive.
class BsonStream {
 public:
  explicit BsonStream(InputStream input) : input_(std::move(input)) {}

  /// Passes `marker` if it comes next.
  bool accept(uint32_t marker);
  bool has_ended() { return peek(1).empty(); }

  /// One validated document, valid until the next call.
  bson::View read_document();
  /// A megabyte or so of unvalidated documents, up to the end of the file or to `marker`.
  void read_batch(Batch& batch, std::optional<uint32_t> marker = {});

  /// Throws InvalidBSON, with the file's name and the place that has been reached.
  [[noreturn]] void fail_here(std::string_view cause) const;

 private:
  /// The next `size` bytes, or all that are left.
  std::string_view peek(size_t size);
  std::string_view take_document();

  InputStream input_;
  std::string buffer_;
  /// The unread part of the buffer, and where in the file that starts.
  std::string_view unread_;
  uint64_t position_ = 0;
};

}  // namespace sheaf::transfer
