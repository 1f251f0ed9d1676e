#include "transfer/import.h"

#include <algorithm>
#include <deque>
#include <map>

#include "base/error.h"
#include "bson/json.h"
#include "transfer/column.h"
#include "transfer/pipeline.h"

namespace sheaf::transfer {
namespace {

constexpr size_t kChunkBytes = 2 * limits::kMebibyte;
constexpr size_t kListedFaults = commands::LoadResult::kListedRejections;

/// Columns count characters.
struct TextPosition {
  uint64_t line = 1;
  uint64_t column = 1;
};

uint64_t count_line_ends(const char* from, const char* to, char line_end) {
  uint64_t count = 0;
  for (; (from = static_cast<const char*>(std::memchr(from, line_end, to - from))) != nullptr;
       ++from) {
    ++count;
  }
  return count;
}

/// The column that follows `text`, if that began in `column`.
uint64_t column_after(std::string_view text, uint64_t column, char line_end) {
  if (const size_t last = text.rfind(line_end); last != std::string_view::npos) {
    text.remove_prefix(last + 1);
    column = 1;
  }
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  return column + std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

/// The line of each document, in about a byte apiece, for listing those that are rejected later.
class LineLog {
 public:
  void add(uint64_t line) {
    const uint64_t step = line - std::exchange(last_line_, line);
    if (step >= UINT8_MAX) {
      long_steps_[steps_.size()] = step;
    }
    steps_.push_back(static_cast<uint8_t>(std::min<uint64_t>(step, UINT8_MAX)));
  }

  uint64_t size() const { return steps_.size(); }

  /// Quickest if the ordinals rise from call to call.
  uint64_t line_of(uint64_t ordinal) {
    if (ordinal + 1 < summed_) {
      summed_ = sum_ = 0;
    }
    for (; summed_ <= ordinal; ++summed_) {
      sum_ += steps_.at(summed_) == UINT8_MAX ? long_steps_[summed_] : steps_[summed_];
    }
    return sum_;
  }

 private:
  std::deque<uint8_t> steps_;
  std::map<uint64_t, uint64_t> long_steps_;
  uint64_t last_line_ = 0;
  uint64_t summed_ = 0;
  uint64_t sum_ = 0;
};

/// A run of records that one thread parses, and what became of them. No two share a cache line.
struct alignas(64) Slice {
  std::unique_ptr<RecordParser> parser;
  Arena arena;
  std::vector<bson::View> documents;
  /// For each document, the line ends between the slice's start and its own.
  std::vector<uint32_t> lines;
  uint64_t line_ends = 0;
  /// The first few, and any that ends the import.
  std::vector<Fault> faults;
  uint64_t fault_count = 0;
  std::vector<Guesses> guesses;
};

/// What a column of guessed type has held so far.
struct ColumnHistory {
  bool has_number = false;
  /// What to say if it has a number too; empty until it has text.
  std::string remark;
};

/// A piece of the file on its way through the three stages.
struct Chunk {
  std::string buffer;
  /// What has been split into records, and what is left for the next chunk.
  std::string_view text;
  std::string_view remainder;
  std::vector<Record> records;
  /// What made splitting impossible, after the records.
  std::optional<Fault> failure;
  bool is_last = false;
  char line_end = '\n';
  double share_read = 0;
  std::vector<Slice> slices;
};

/// Three chunks are in hand at once: one is read and split, one parsed and one stored.
class Importer {
 public:
  Importer(InputStream& input, TextFormat& format, Destination& destination,
           const ImportOptions& options, Console& console)
      : input_(input),
        format_(format),
        destination_(destination),
        options_(options),
        console_(console) {}

  ImportResult run() {
    const size_t slices = options_.parsers != 0 ? options_.parsers : usual_slices();
    run_pipeline<Chunk>(
        slices,
        [&](Chunk& chunk, const Chunk& previous) {
          if (!previous.is_last) {
            chunk.slices.resize(slices);
            read(chunk, previous.remainder);
          }
          return !previous.is_last;
        },
        [&](Chunk& chunk, size_t slice) { parse(chunk, slice); },
        [&](const Chunk& chunk) { store(chunk); });
    return commit();
  }

 private:
  /// Reads until there is a whole record, or no hope of one.
  void read(Chunk& chunk, std::string_view carried) {
    chunk.records.clear();
    size_t size = carried.size();
    size_t used = 0;
    chunk.buffer.resize(std::max(chunk.buffer.size(), size));
    carried.copy(chunk.buffer.data(), size);
    while (used == 0 && !chunk.is_last) {
      const size_t more = size > carried.size()
                              ? std::min(size, limits::kImportRecordBytes - size) + kChunkBytes
                              : kChunkBytes;
      chunk.buffer.resize(std::max(chunk.buffer.size(), size + more + bson::JsonReader::kPadding));
      size += input_.read(chunk.buffer.data() + size, more);
      chunk.is_last = input_.has_ended();
      try {
        used = format_.split({chunk.buffer.data(), size}, chunk.is_last, chunk.records);
      } catch (Fault& fault) {
        chunk.failure = std::move(fault);
        chunk.is_last = true;
        used = size;
      }
      if (used == 0 && size >= limits::kImportRecordBytes) {
        chunk.failure =
            Fault{chunk.buffer.data(),
                  fmt::format("the document that starts here does not end within {} MB of text",
                              limits::kImportRecordBytes / limits::kMebibyte)};
        chunk.is_last = true;
      }
    }
    chunk.text = {chunk.buffer.data(), used};
    chunk.remainder = {chunk.buffer.data() + used, size - used};
    chunk.share_read = input_.share_read();
    chunk.line_end = format_.line_end();
  }

  void parse(Chunk& chunk, size_t index) const {
    const auto boundary = [&](size_t slice) {
      return chunk.records.size() * slice / chunk.slices.size();
    };
    const auto start_of = [&](size_t slice) {
      return slice == 0                                ? chunk.text.data()
             : boundary(slice) == chunk.records.size() ? chunk.remainder.data()
                                                       : chunk.records[boundary(slice)].text.data();
    };
    Slice& slice = chunk.slices[index];
    slice.arena.clear();
    slice.documents.clear();
    slice.lines.clear();
    slice.faults.clear();
    slice.guesses.clear();
    slice.line_ends = slice.fault_count = 0;
    const char* counted = start_of(index);
    for (size_t place = boundary(index); place < boundary(index + 1); ++place) {
      const Record& record = chunk.records[place];
      slice.line_ends += count_line_ends(std::exchange(counted, record.text.data()),
                                         record.text.data(), chunk.line_end);
      if (!parse_record(record, slice)) {
        return;
      }
    }
    slice.line_ends += count_line_ends(counted, start_of(index + 1), chunk.line_end);
    // A parser keeps the memory that its largest record needed.
    if (chunk.text.size() > 2 * kChunkBytes) {
      slice.parser.reset();
    }
  }

  /// Says whether the import can go on.
  bool parse_record(const Record& record, Slice& slice) const {
    if (record.fault != nullptr) {
      return note_fault({record.text.data(), record.fault}, slice);
    }
    if (slice.parser == nullptr) {
      slice.parser = format_.make_parser();
    }
    try {
      const std::optional<bson::View> document = slice.parser->parse(record.text, slice.guesses);
      if (document && document->size() > limits::kDocumentBytes) {
        fail(Code::kBSONObjectTooLarge, "this document takes {} bytes, and the limit is {} MB",
             document->size(), limits::kDocumentBytes / limits::kMebibyte);
      }
      if (document) {
        slice.documents.push_back(document->copy_to(slice.arena));
        slice.lines.push_back(static_cast<uint32_t>(slice.line_ends));
      }
      return true;
    } catch (Fault& fault) {
      return note_fault(std::move(fault), slice);
    } catch (const Error& error) {
      return note_fault({record.text.data(), error.what()}, slice);
    }
  }

  bool is_tolerated(const Fault& fault) const {
    return fault.severity == Fault::Severity::kSkipped ||
           (fault.severity == Fault::Severity::kSkippable && options_.skip_errors);
  }

  bool note_fault(Fault fault, Slice& slice) const {
    const bool tolerated = is_tolerated(fault);
    if (slice.fault_count++ < kListedFaults || !tolerated) {
      slice.faults.push_back(std::move(fault));
    }
    return tolerated;
  }

  std::string describe(const Fault& fault, const Chunk& chunk) const {
    const std::string_view before(chunk.text.data(), fault.position);
    return fmt::format("{}, line {}, column {}: {}", input_.name(),
                       start_.line + count_line_ends(before.data(), fault.position, chunk.line_end),
                       column_after(before, start_.column, chunk.line_end), fault.cause);
  }

  void report_faults(const Chunk& chunk) {
    for (const Slice& slice : chunk.slices) {
      uint64_t ordinal = std::exchange(result_.skipped, result_.skipped + slice.fault_count);
      for (const Fault& fault : slice.faults) {
        if (!is_tolerated(fault)) {
          fail(Code::kFailedToParse, "{}; nothing was imported", describe(fault, chunk));
        }
        if (ordinal++ < kListedFaults) {
          console_.warn(fmt::format("skipped {}", describe(fault, chunk)));
        }
      }
    }
    if (chunk.failure) {
      fail(Code::kFailedToParse, "{}; nothing was imported", describe(*chunk.failure, chunk));
    }
  }

  void collect_guesses(const Chunk& chunk) {
    for (const Slice& slice : chunk.slices) {
      columns_.resize(std::max(columns_.size(), slice.guesses.size()));
      for (size_t index = 0; index < slice.guesses.size(); ++index) {
        const auto& [column, has_number, first_text] = slice.guesses[index];
        columns_[index].has_number |= has_number;
        if (columns_[index].remark.empty() && !first_text.empty() && index < kListedFaults) {
          columns_[index].remark =
              describe({first_text.data(),
                        fmt::format("'{:.40}' stays text, though the column '{}' also has numbers; "
                                    "--columnsHaveTypes gives a column one type",
                                    first_text, column)},
                       chunk);
        }
      }
    }
  }

  void store(const Chunk& chunk) {
    report_faults(chunk);
    collect_guesses(chunk);
    has_text_ = has_text_ ||
                !trimmed(chunk.text.substr(
                             chunk.text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0))
                     .empty();
    documents_.clear();
    for (const Slice& slice : chunk.slices) {
      documents_.append_range(slice.documents);
      for (const uint32_t line : slice.lines) {
        lines_.add(start_.line + line);
      }
      start_.line += slice.line_ends;
    }
    start_.column = column_after(chunk.text, start_.column, chunk.line_end);
    destination_.add(documents_);
    console_.progress(lines_.size(), chunk.share_read);
  }

  ImportResult commit() {
    if (options_.needs_text && !has_text_) {
      fail(Code::kFailedToParse,
           "{} is empty, so nothing was changed; an array of no documents is []", input_.name());
    }
    // Skipping is for some bad records, and not for a file of the wrong kind.
    if (result_.skipped > 0 && lines_.size() == 0) {
      fail(Code::kFailedToParse, "{} has no readable document; nothing was imported",
           input_.name());
    }
    const commands::LoadResult loaded = destination_.commit();
    for (const ColumnHistory& column : columns_) {
      if (column.has_number && !column.remark.empty()) {
        console_.note(column.remark);
      }
    }
    for (const auto& [ordinal, reason] : loaded.rejections) {
      console_.omit(
          fmt::format("rejected {}, line {}: {}", input_.name(), lines_.line_of(ordinal), reason));
    }
    const uint64_t unlisted = loaded.rejected - loaded.rejections.size() + result_.skipped -
                              std::min<uint64_t>(result_.skipped, kListedFaults);
    if (unlisted > 0) {
      console_.warn(fmt::format("{} more were left out and are not listed", unlisted));
    }
    result_.applied = loaded.applied;
    result_.rejected = loaded.rejected;
    return result_;
  }

  InputStream& input_;
  TextFormat& format_;
  Destination& destination_;
  const ImportOptions& options_;
  Console& console_;
  /// The rest belongs to the storing stage. This is the start of the chunk that it has.
  TextPosition start_;
  bool has_text_ = false;
  LineLog lines_;
  std::vector<ColumnHistory> columns_;
  std::vector<bson::View> documents_;
  ImportResult result_;
};

}  // namespace

ImportResult import_text(InputStream& input, TextFormat& format, Destination& destination,
                         const ImportOptions& options, Console& console) {
  return Importer(input, format, destination, options, console).run();
}

}  // namespace sheaf::transfer
