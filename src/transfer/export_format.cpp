#include "transfer/export_format.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <cmath>

#include "bson/iso_date.h"
#include "expr/path.h"

namespace sheaf::transfer {
namespace {

using bson::Type;
using bson::Value;

/// Lays out JSON that has no spaces, with one member or item to a line.
void append_indented(std::string& text, std::string_view json) {
  size_t depth = 0;
  const auto break_line = [&] { text.append(1, '\n').append(depth, '\t'); };
  for (size_t at = 0; at < json.size(); ++at) {
    const char next = json[at];
    if (next == '"') {
      const size_t start = at++;
      while (json[at] != '"') {
        at += json[at] == '\\' ? 2 : 1;
      }
      text.append(json.substr(start, at + 1 - start));
    } else if (json.substr(at, 2) == "{}" || json.substr(at, 2) == "[]") {
      text.append(json.substr(at++, 2));
    } else if (next == '{' || next == '[' || next == ',') {
      text.push_back(next);
      depth += next == ',' ? 0 : 1;
      break_line();
    } else if (next == '}' || next == ']') {
      --depth;
      break_line();
      text.push_back(next);
    } else {
      text.append(1, next).append(next == ':' ? " " : "");
    }
  }
}

class JsonExport final : public ExportFormat {
 public:
  explicit JsonExport(JsonExportOptions options) : options_(options) {}

  Frame frame() const override {
    return options_.as_array ? Frame{"[", options_.pretty ? ",\n" : ",", "]\n"} : Frame{};
  }

  void append(std::string& text, bson::View document) const override {
    if (options_.pretty) {
      append_indented(text, bson::to_json(document, options_.style));
    } else {
      bson::append_json(text, document, options_.style);
    }
    if (!options_.as_array) {
      text.push_back('\n');
    }
  }

 private:
  JsonExportOptions options_;
};

Value value_at(const expr::Path& path, bson::View document) {
  Value value = document;
  for (const expr::Path::Step& step : path.steps()) {
    value = value.is_document() || value.is_array() ? value.as_view()[step.name] : Value();
  }
  // An import makes one field of a heading such as "No.", which has an empty step.
  return value.is_present() || path.size() == 1 ? value : document[path.dotted()];
}

/// Appends a value as a cell shows it, and says whether that is text, and so may need guarding.
bool append_cell_content(std::string& text, Value value) {
  if (value.is(Type::kDouble) && !std::isfinite(value.as_double())) {
    text.append(value.is_nan() ? "NaN" : value.as_double() > 0 ? "Infinity" : "-Infinity");
    return true;
  }
  switch (value.type()) {
    case Type::kString:
    case Type::kSymbol:
    case Type::kCode:
      text.append(value.as_string());
      return true;
    case Type::kMissing:
    case Type::kNull:
    case Type::kUndefined:
      return false;
    case Type::kInt32:
    case Type::kInt64:
    case Type::kDouble:
    case Type::kBool:
      bson::append_json(text, value);
      return false;
    case Type::kDecimal:
      text.append(value.as_decimal().to_string());
      return text.ends_with("Infinity");
    case Type::kObjectId:
      text.append("ObjectId(").append(value.as_object_id().to_hex()).push_back(')');
      return false;
    case Type::kBinary:
      text.append(absl::AsciiStrToUpper(absl::BytesToHexString(
          {value.as_binary().bytes.data(), value.as_binary().bytes.size()})));
      return false;
    case Type::kRegex:
      text.append(fmt::format("/{}/{}", value.as_regex().pattern, value.as_regex().options));
      return true;
    case Type::kDate:
      if (bson::has_iso_form(value.as_date())) {
        bson::append_iso_date(text, value.as_date());
        return false;
      }
      [[fallthrough]];
    default:
      bson::append_json(text, value, bson::JsonStyle::kLossless);
      return true;
  }
}

bool looks_like_formula(std::string_view cell) {
  const size_t first = cell.find_first_not_of(" \t\r\n");
  return cell.starts_with('\t') || cell.starts_with('\r') ||
         (first != std::string_view::npos && std::string_view("=+-@").contains(cell[first]));
}

/// Every usual delimiter counts, as a spreadsheet splits at the one that its locale prefers.
bool needs_quotes(std::string_view cell) {
  return cell.starts_with(' ') || std::ranges::any_of(cell, [](char next) {
           return next == '"' || next == ',' || next == ';' || next == '\t' || next == '\n' ||
                  next == '\r';
         });
}

/// Encloses the end of `text`, from `start`, in quotes, and doubles those inside.
void quote_from(std::string& text, size_t start) {
  size_t unmoved = text.size();
  text.append(2 + std::count(text.begin() + static_cast<ptrdiff_t>(start), text.end(), '"'), '"');
  for (size_t free = text.size() - 1; unmoved > start;) {
    const char moved = text[--unmoved];
    text[--free] = moved;
    if (moved == '"') {
      text[--free] = '"';
    }
  }
  text[start] = '"';
}

class TableExport final : public ExportFormat {
 public:
  TableExport(std::span<const std::string> fields, TableExportOptions options)
      : paths_(fields.begin(), fields.end()), options_(options) {}

  Frame frame() const override {
    Frame frame;
    if (options_.has_header) {
      append_row(frame.opening, [](const expr::Path& path) { return Value(path.dotted()); });
    }
    return frame;
  }

  void append(std::string& text, bson::View document) const override {
    append_row(text, [&](const expr::Path& path) { return value_at(path, document); });
  }

 private:
  void append_row(std::string& text, auto value_for) const {
    const size_t start = text.size();
    for (const expr::Path& path : paths_) {
      append_cell(text, value_for(path));
      text.push_back(options_.delimiter);
    }
    text.pop_back();
    // Readers take an empty line for no row at all.
    text.append(text.size() == start ? "\"\"\n" : "\n");
  }

  void append_cell(std::string& text, Value value) const {
    const size_t start = text.size();
    if (!append_cell_content(text, value)) {
      return;
    }
    if (!options_.allows_formulas && looks_like_formula(std::string_view(text).substr(start))) {
      text.insert(start, 1, '\'');
    }
    if (needs_quotes(std::string_view(text).substr(start))) {
      quote_from(text, start);
    }
  }

  std::vector<expr::Path> paths_;
  TableExportOptions options_;
};

}  // namespace

std::unique_ptr<ExportFormat> make_json_export(JsonExportOptions options) {
  return std::make_unique<JsonExport>(options);
}

std::unique_ptr<ExportFormat> make_table_export(std::span<const std::string> fields,
                                                TableExportOptions options) {
  return std::make_unique<TableExport>(fields, options);
}

}  // namespace sheaf::transfer
