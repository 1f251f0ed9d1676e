#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/limits.h"
#include "bson/view.h"

namespace sheaf::bson {

/// The forms of Extended JSON. Canonical keeps every type; relaxed is easier to read; lossless is
/// relaxed but for the one thing which that loses, the type of an int64 that an int32 could hold.
enum class JsonStyle { kRelaxed, kCanonical, kLossless };

/// Appends `value` as Extended JSON on one line, without spaces.
void append_json(std::string& text, Value value, JsonStyle style = JsonStyle::kRelaxed);
std::string to_json(Value value, JsonStyle style = JsonStyle::kRelaxed);

/// Parses one Extended JSON object of either form. Throws FailedToParse with the cause.
/// `{"$regex": ...}` and `{"$type": ...}` stay documents, as they are query operators.
Document from_json(std::string_view text);

/// Parses many objects as `from_json` does, without allocating for each. One thread at a time.
///
/// An integer becomes an int32, an int64 or, beyond 64 bits, a double. Every result is valid BSON,
/// and lives until the next call. Too many levels throw Overflow.
class JsonReader {
 public:
  /// How many readable bytes, of any value, must follow the text given to `read_padded`.
  static constexpr size_t kPadding = 64;

  explicit JsonReader(int max_depth = limits::kCommandDepth);
  ~JsonReader();

  View read(std::string_view text);
  /// As `read`, without copying `text`.
  View read_padded(std::string_view text);

 private:
  class Converter;
  std::unique_ptr<Converter> converter_;
};

/// `value` as MongoDB writes it in messages and index bounds: `{ _id: ObjectId('…'), n: 1.0 }`.
/// Long values are cut short.
std::string to_display(Value value);

}  // namespace sheaf::bson
