#include "transfer/table_format.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "bson/validate.h"
#include "transfer/column.h"

namespace sheaf::transfer {
namespace {

using bson::Value;

constexpr std::string_view kUsualDelimiters = ",;\t|";
constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kTitleAdvice =
    "if a title stands above the header, pass over it with --skipLines";

struct RawCell {
  /// Without its enclosing quotes, but with those inside still doubled.
  std::string_view text;
  bool quoted = false;
};

/// Reads rows as RFC 4180 has them. A quote means something only where it opens a cell.
struct RowScanner {
  char delimiter = ',';
  char line_end = '\n';
  bool has_quotes = true;

  struct Row {
    /// Up to its line end, or to the end of the text.
    size_t length = 0;
    /// An opening quote that is never closed, or has more text after its closing one.
    const char* bad_quote = nullptr;
    bool needs_more_text = false;
  };

  Row scan(std::string_view text, std::vector<RawCell>& cells) const {
    cells.clear();
    Row row;
    for (size_t at = 0;; ++at) {
      // After a comma, a space is part of how the file is laid out.
      at = delimiter == '\t' ? at : skip(text, at, " ");
      if (at == text.size() || text[at] != '"' || !has_quotes ||
          !scan_quoted(text, at, cells, row)) {
        scan_plain(text, at, cells);
      }
      if (at == text.size() || text[at] == line_end || cells.size() > limits::kImportColumns) {
        row.length = std::min(text.find(line_end, at), text.size());
        row.needs_more_text |= row.length == text.size();
        return row;
      }
    }
  }

 private:
  static size_t skip(std::string_view text, size_t at, std::string_view characters) {
    return std::min(text.find_first_not_of(characters, at), text.size());
  }

  void scan_plain(std::string_view text, size_t& at, std::vector<RawCell>& cells) const {
    const size_t begin = at;
    while (at < text.size() && text[at] != delimiter && text[at] != line_end) {
      ++at;
    }
    const bool has_return =
        at > begin && text[at - 1] == '\r' && (at == text.size() || text[at] == '\n');
    cells.push_back({text.substr(begin, at - begin - (has_return ? 1 : 0))});
  }

  bool scan_quoted(std::string_view text, size_t& at, std::vector<RawCell>& cells, Row& row) const {
    size_t closing = text.find('"', at + 1);
    while (closing != kNowhere && text.substr(closing + 1).starts_with('"')) {
      closing = text.find('"', closing + 2);
    }
    const size_t end =
        closing == kNowhere ? 0 : skip(text, closing + 1, line_end == '\n' ? " \r" : " ");
    if (closing == kNowhere ||
        (end < text.size() && text[end] != delimiter && text[end] != line_end)) {
      row.needs_more_text |= closing == kNowhere;
      // Many programs write tab-separated text without quoting, so there such a quote is plain.
      row.bad_quote = row.bad_quote != nullptr || delimiter == '\t' ? row.bad_quote : &text[at];
      return false;
    }
    cells.push_back({text.substr(at + 1, closing - at - 1), true});
    at = end;
    return true;
  }
};

std::string_view content_of(RawCell cell, Arena& arena) {
  if (!cell.quoted || cell.text.find('"') == kNowhere) {
    return cell.text;
  }
  char* content = arena.allocate(cell.text.size());
  size_t size = 0;
  for (size_t at = 0; at < cell.text.size(); at += cell.text[at] == '"' ? 2 : 1) {
    content[size++] = cell.text[at];
  }
  return {content, size};
}

bool is_blank_cell(RawCell cell) {
  return trimmed(cell.text).empty();
}

bool has_decimal_comma(std::string_view text) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  return text.size() > 2 && text.find_first_not_of("0123456789,") == kNowhere &&
         std::ranges::count(text, ',') == 1 && text.front() != ',' && text.back() != ',';
}

/// As `1.234`, which is more than a thousand in the countries where semicolons divide cells.
bool may_have_thousands_point(std::string_view text) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  const size_t point = text.find_first_not_of("0123456789");
  return point >= 1 && point <= 3 && text.size() == point + 4 && text[point] == '.' &&
         text.front() != '0' && text.find_first_not_of("0123456789", point + 1) == kNowhere;
}

/// Throws for what makes any row unreadable.
void check_row(std::string_view text, RowScanner::Row row, size_t cells) {
  if (!bson::is_valid_utf8(text)) {
    throw Fault{text.data(), std::string(kEncodingAdvice)};
  }
  if (const size_t null = text.find('\0'); null != kNowhere) {
    throw Fault{&text[null],
                "a table cannot hold a null byte; if the file is UTF-16, give --encoding utf-16"};
  }
  if (row.bad_quote != nullptr) {
    throw Fault{row.bad_quote,
                "this quoted cell does not end with a quote; a quote inside it is written twice"};
  }
  if (cells > limits::kImportColumns) {
    throw Fault{text.data(),
                fmt::format("a row may have at most {} cells", limits::kImportColumns)};
  }
}

/// All that is known once the headings are.
struct Table {
  TableOptions options;
  RowScanner scanner;
  std::vector<std::string> headings;
  std::vector<Column> columns;
  std::optional<RowLayout> layout;
};

class RowParser : public RecordParser {
 public:
  explicit RowParser(const Table& table) : table_(table), options_(table.options) {}

  std::optional<bson::View> parse(std::string_view text, std::vector<Guesses>& guesses) override {
    const RowScanner::Row row = table_.scanner.scan(text, cells_);
    check_row(text, row, cells_.size());
    if (std::ranges::all_of(cells_, is_blank_cell)) {
      return std::nullopt;
    }
    check_shape(text);
    check_quotes();
    arena_.clear();
    values_.assign(table_.columns.size(), Value());
    guesses.resize(table_.columns.size());
    for (size_t index = 0; index < std::min(cells_.size(), values_.size()); ++index) {
      values_[index] = convert(table_.columns[index], cells_[index]);
      note_guess(index, guesses[index]);
    }
    document_.clear();
    table_.layout->write(values_, document_);
    append_unnamed_cells();
    return document_.view();
  }

 private:
  bool is_unnamed(size_t index) const {
    return index >= table_.columns.size() || table_.columns[index].name().empty();
  }

  void check_shape(std::string_view text) const {
    const auto is_heading = [](RawCell cell, const std::string& heading) {
      return trimmed(cell.text.substr(cell.text.starts_with(kByteOrderMark) ? kByteOrderMark.size()
                                                                            : 0)) == heading;
    };
    // With one column, a cell that equals the heading is more likely a value.
    if (options_.fields.empty() && cells_.size() > 1 &&
        std::ranges::equal(cells_, table_.headings, is_heading)) {
      throw Fault{text.data(), "this row repeats the header; --skipErrors leaves such rows out"};
    }
    if (options_.allow_ragged_rows) {
      return;
    }
    for (size_t index = 0; index < std::max(cells_.size(), table_.columns.size()); ++index) {
      if (index == 0 && is_unnamed(index) && !is_blank_cell(cells_[index])) {
        throw Fault{
            text.data(),
            "the first column has an empty heading, as one of row numbers often does; name the "
            "columns with --skipLines 1 --fields, or give --raggedRows to call it field0"};
      }
      if (index < cells_.size() ? is_unnamed(index) && !is_blank_cell(cells_[index])
                                : !is_unnamed(index)) {
        throw Fault{
            index < cells_.size() ? cells_[index].text.data() : text.data() + text.size(),
            fmt::format("{}; {}; to load uneven rows as they are, give --raggedRows",
                        index < cells_.size() ? fmt::format("cell {} has no heading", index + 1)
                                              : fmt::format("the row ends before the column '{}'",
                                                            table_.columns[index].name()),
                        kTitleAdvice)};
      }
    }
  }

  /// In tabbed text, quotes around a line end and a row's worth of tabs may be two plain quotes.
  void check_quotes() const {
    if (table_.scanner.delimiter != '\t' || options_.has_quotes) {
      return;
    }
    for (const RawCell cell : cells_) {
      if (cell.quoted && cell.text.find(table_.scanner.line_end) != kNowhere &&
          std::cmp_greater_equal(std::ranges::count(cell.text, '\t') + 1, table_.columns.size())) {
        throw Fault{cell.text.data() - 1,
                    "this quote joins rows into one cell with --quotes double, and is plain text "
                    "with --quotes none",
                    Fault::Severity::kFatal};
      }
    }
  }

  void check_decimal_mark(std::string_view text, RawCell cell) const {
    const char delimiter = table_.scanner.delimiter;
    const bool has_comma = delimiter != ',' && has_decimal_comma(text);
    if (has_comma || (delimiter == ';' && may_have_thousands_point(text))) {
      throw Fault{
          cell.text.data(),
          fmt::format("'{:.40}' is a number with --decimalMark {}, and text with --decimalMark {}",
                      text, has_comma ? "comma" : "point", has_comma ? "point" : "comma"),
          Fault::Severity::kFatal};
    }
  }

  Value convert(const Column& column, RawCell cell) {
    const std::string_view text = content_of(cell, arena_);
    if (text.empty() && options_.ignore_blanks) {
      return {};
    }
    if (!options_.decimal_mark && column.guesses_type()) {
      check_decimal_mark(text, cell);
    }
    const Value value = column.convert(text, arena_);
    if (value.is_present() || options_.grace == TableOptions::Grace::kSkipField) {
      return value;
    }
    if (options_.grace == TableOptions::Grace::kAutoCast) {
      return column.guess(text);
    }
    const bool skipped = options_.grace == TableOptions::Grace::kSkipRow;
    throw Fault{cell.text.data(),
                fmt::format("'{:.40}' in the column '{}' is not of type {}{}", text, column.name(),
                            column.type_name(),
                            skipped        ? ""
                            : text.empty() ? "; see --ignoreBlanks"
                                           : "; see --parseGrace"),
                skipped ? Fault::Severity::kSkipped : Fault::Severity::kSkippable};
  }

  void note_guess(size_t index, Guesses& guesses) const {
    const Column& column = table_.columns[index];
    if (!column.guesses_type() || is_unnamed(index)) {
      return;
    }
    guesses.column = column.name();
    guesses.has_number |= values_[index].is_number();
    if (guesses.first_text.empty() && values_[index].is_string() && !is_blank_cell(cells_[index])) {
      guesses.first_text = cells_[index].text;
    }
  }

  void append_unnamed_cells() {
    for (size_t index = 0; options_.allow_ragged_rows && index < cells_.size(); ++index) {
      if (!is_unnamed(index) || is_blank_cell(cells_[index])) {
        continue;
      }
      const std::string name = fmt::format("field{}", index);
      if (document_.view().contains(name)) {
        throw Fault{cells_[index].text.data(),
                    fmt::format("this cell would be a second '{}'", name)};
      }
      document_.append(name, table_.columns.front().guess(content_of(cells_[index], arena_)));
    }
  }

  const Table& table_;
  const TableOptions& options_;
  std::vector<RawCell> cells_;
  std::vector<Value> values_;
  Arena arena_;
  bson::Builder document_;
};

class TableFormat : public TextFormat {
 public:
  explicit TableFormat(TableOptions options) : table_{std::move(options)} {
    if (!table_.options.fields.empty()) {
      set_headings(table_.options.fields);
    }
  }

  size_t split(std::string_view text, bool is_last, std::vector<Record>& records) override {
    const RowScanner& scanner = table_.scanner;
    size_t at = started_ ? 0 : read_start(text, is_last);
    while (started_ && at < text.size()) {
      const std::string_view rest = text.substr(at);
      const std::string_view line = rest.substr(0, rest.find(scanner.line_end));
      const RowScanner::Row row =
          line.find('"') != kNowhere
              ? scanner.scan(rest, cells_)
              : RowScanner::Row{.length = line.size(),
                                .needs_more_text = line.size() == rest.size()};
      if (row.needs_more_text && !is_last &&
          (row.length == rest.size() || rest.size() < limits::kImportRecordBytes)) {
        break;
      }
      records.push_back({rest.substr(0, row.length)});
      at += std::min(row.length + 1, rest.size());
    }
    return at;
  }

  std::unique_ptr<RecordParser> make_parser() const override {
    return std::make_unique<RowParser>(table_);
  }

  char line_end() const override { return table_.scanner.line_end; }

 private:
  /// Passes what comes before the first row of data; or returns 0, to see it again with more.
  size_t read_start(std::string_view text, bool is_last) {
    RowScanner& scanner = table_.scanner;
    scanner.line_end = text.find('\n') == kNowhere && text.find('\r') != kNowhere ? '\r' : '\n';
    scanner.has_quotes = table_.options.has_quotes.value_or(true);
    std::string_view rest =
        text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    const auto line = [&] { return rest.substr(0, rest.find(scanner.line_end)); };
    const auto pass = [&](size_t length) { rest.remove_prefix(std::min(length + 1, rest.size())); };
    for (size_t lines = 0; !rest.empty() && (lines < table_.options.skipped_lines ||
                                             line().find_first_not_of(",;\t| \r") == kNowhere);
         ++lines) {
      pass(line().size());
    }
    std::optional<char> delimiter = table_.options.delimiter;
    // Excel's way to name the delimiter.
    if (line().starts_with("sep=") && line().size() > 4 && trimmed(line().substr(5)).empty()) {
      delimiter = line()[4];
      pass(line().size());
    }
    if (!delimiter && table_.options.fields.size() == 1) {
      delimiter = usual_delimiter();
    }
    scanner.delimiter = delimiter ? *delimiter : find_delimiter(rest);
    const RowScanner::Row first = scanner.scan(rest, cells_);
    if (first.needs_more_text && !is_last) {
      return 0;
    }
    if (table_.options.fields.empty() && !rest.empty()) {
      read_header(rest.substr(0, first.length), first);
      pass(first.length);
    }
    started_ = true;
    return text.size() - rest.size();
  }

  char usual_delimiter() const { return table_.options.expects_tabs ? '\t' : ','; }

  char find_delimiter(std::string_view text) {
    const auto cells_in = [&](std::string_view rows, char delimiter) {
      const RowScanner::Row row =
          RowScanner{delimiter, line_end(), table_.scanner.has_quotes}.scan(rows, cells_);
      return row.bad_quote != nullptr ? 0 : cells_.size();
    };
    const auto best_for = [&](std::string_view rows) {
      return std::ranges::max(kUsualDelimiters, {},
                              [&](char delimiter) { return cells_in(rows, delimiter); });
    };
    // A heading may well have commas in it where tabs divide the columns.
    const char best =
        table_.options.expects_tabs && cells_in(text, '\t') > 1 ? '\t' : best_for(text);
    if (cells_in(text, best) > 1) {
      return best;
    }
    // One column, then; but a title above a table looks the same.
    const std::string_view below =
        trimmed(text.substr(std::min(text.find(line_end()), text.size())));
    const char usual = usual_delimiter();
    if (table_.options.fields.empty() &&
        cells_in(below, usual == ',' ? best_for(below) : usual) > 1) {
      throw Fault{
          text.data(),
          fmt::format("this line has one cell and the next has several; {}; if the table has one "
                      "column, give --delimiter comma",
                      kTitleAdvice),
          Fault::Severity::kFatal};
    }
    return usual;
  }

  void read_header(std::string_view text, RowScanner::Row row) {
    check_row(text, row, cells_.size());
    Arena arena;
    std::vector<std::string> headings;
    headings.reserve(cells_.size());
    for (const RawCell cell : cells_) {
      headings.emplace_back(trimmed(content_of(cell, arena)));
    }
    try {
      set_headings(std::move(headings));
    } catch (const Error& error) {
      throw Fault{text.data(), error.what()};
    }
  }

  void set_headings(std::vector<std::string> headings) {
    const TableOptions& options = table_.options;
    for (const std::string& heading : headings) {
      table_.columns.emplace_back(heading, options.columns_have_types,
                                  options.decimal_mark.value_or('.'));
    }
    table_.layout.emplace(table_.columns, options.use_array_index_fields);
    table_.headings = std::move(headings);
  }

  Table table_;
  bool started_ = false;
  std::vector<RawCell> cells_;
};

}  // namespace

std::unique_ptr<TextFormat> make_table_format(TableOptions options) {
  return std::make_unique<TableFormat>(std::move(options));
}

}  // namespace sheaf::transfer
