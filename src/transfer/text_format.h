#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bson/view.h"

namespace sheaf::transfer {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr std::string_view kEncodingAdvice =
    "the text is not UTF-8; name its encoding, as in --encoding windows-1252 or --encoding utf-16";

/// What is wrong with some input, and where.
struct Fault {
  /// The options that let an import go on past it.
  enum class Severity { kFatal, kSkippable, kSkipped };

  const char* position;
  std::string cause;
  Severity severity = Severity::kSkippable;
};

/// The text of one document.
struct Record {
  std::string_view text;
  /// Set if it is already known to be malformed, at its start.
  const char* fault = nullptr;
};

/// What the cells of a table's column have turned out to be, where their type is guessed.
struct Guesses {
  std::string_view column;
  bool has_number = false;
  std::string_view first_text;
};

/// Turns records into documents. One thread at a time.
class RecordParser {
 public:
  virtual ~RecordParser() = default;

  /// The document, valid until the next call; or nothing for a blank record. Throws a Fault, or an
  /// Error about the record as a whole. `bson::JsonReader::kPadding` bytes follow `text`.
  /// A table adds to `guesses`, which has an entry for each of its columns or none yet.
  virtual std::optional<bson::View> parse(std::string_view text, std::vector<Guesses>& guesses) = 0;
};

/// A kind of text file. Finding where records end is quick, and done in order; parsing them is not,
/// and is done on every core.
class TextFormat {
 public:
  virtual ~TextFormat() = default;

  /// Appends the complete records at the start of `text`, and returns the length that it has dealt
  /// with; the rest comes again with more after it. `is_last` says that no more can come, at the
  /// end of the file. May throw a fatal Fault. The same padding follows `text`.
  virtual size_t split(std::string_view text, bool is_last, std::vector<Record>& records) = 0;

  /// Only once `split` has given a record. The parser borrows from this format.
  virtual std::unique_ptr<RecordParser> make_parser() const = 0;

  /// The character by which lines are counted.
  virtual char line_end() const { return '\n'; }
};

}  // namespace sheaf::transfer
