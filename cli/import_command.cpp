#include <filesystem>

#include "cli/transfer_commands.h"
#include "cli/transfer_flags.h"
#include "transfer/import.h"
#include "transfer/json_format.h"
#include "transfer/table_format.h"

namespace sheaf::cli {
namespace {

using Grace = transfer::TableOptions::Grace;
using Mode = commands::LoadOptions::Mode;

constexpr int kMostParsers = 256;

constexpr std::array kFileFlags{
    Flag{"FILE", "", "The file, which may be gzipped (default: standard input)",
         Flag::Use::kRepeated},
    Flag{"--file", "FILE", "The same"},
    Flag{"-d,--db", "NAME", "The database (default: test)"},
    Flag{"-c,--collection", "NAME", "The collection (default: the file's name)"},
    Flag{"--type", "TYPE", "json, csv or tsv (default: by the file's extension, else json)"},
    Flag{"--encoding", "NAME",
         "The file's encoding, such as windows-1252 or utf-16 (default: UTF-8)"},
    Flag{"--jsonArray", "", "The documents are in an array; that is also recognised without it"},
    Flag{"--legacy", "", "Admit the shell's notation: bare names, ObjectId(...), ISODate(...)"},
    Flag{"--headerline", "", "The table's first row names the fields"},
};

constexpr std::array kLoadFlags{
    Flag{"--columnsHaveTypes", "", "Headings are as zip.string() or born.date(2006-01-02)"},
    Flag{"--parseGrace", "WHAT",
         "For a cell of the wrong type: stop, autoCast, skipField or skipRow"},
    Flag{"--ignoreBlanks", "", "An empty cell makes no field"},
    Flag{"--useArrayIndexFields", "", "Headings such as tags.0 and tags.1 make an array"},
    Flag{"--delimiter", "CHAR",
         "A character, or comma, semicolon or tab (default: by the first row)"},
    Flag{"--decimalMark", "MARK", "point or comma"},
    Flag{"--quotes", "KIND", "double, if quotes enclose cells, or none, if they are plain text"},
    Flag{"--skipLines", "N", "Pass over this many lines above the table"},
    Flag{"--raggedRows", "", "Admit rows with too few or too many cells"},
    Flag{"--drop", "", "Replace the collection, once the whole file has been read"},
    Flag{"--mode", "MODE", "insert, upsert, merge or delete (default: insert)"},
    Flag{"--upsertFields", "A,B",
         "What identifies a document (default: _id); implies --mode upsert"},
    Flag{"--skipErrors", "", "List malformed documents or rows, and load the others"},
    Flag{"--stopOnError", "", "Fail if the collection rejects a document, such as a duplicate"},
    Flag{"--maintainInsertionOrder", "", "The same; the file's order is always kept"},
    Flag{"--bypassDocumentValidation", "", "Do not apply the collection's validator"},
    Flag{"-j,--numInsertionWorkers", "N", "The most threads that parse (default: every core)"},
    kWriteConcernFlag,
};

constexpr auto kImportFlags = join_flags(kFileFlags, kFieldFlags, kLoadFlags, kConnectionFlags);

constexpr Choice<Mode> kModes[] = {{"insert", Mode::kInsert},
                                   {"upsert", Mode::kUpsert},
                                   {"merge", Mode::kMerge},
                                   {"delete", Mode::kDelete}};
constexpr Choice<Grace> kGraces[] = {{"stop", Grace::kStop},
                                     {"autoCast", Grace::kAutoCast},
                                     {"skipField", Grace::kSkipField},
                                     {"skipRow", Grace::kSkipRow}};
constexpr Choice<char> kDecimalMarks[] = {{"point", '.'}, {"comma", ','}};
constexpr Choice<bool> kQuotings[] = {{"double", true}, {"none", false}};
constexpr Choice<char> kDelimiters[] = {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}};

std::optional<char> delimiter_of(const Arguments& arguments) {
  if (!arguments.has("--delimiter")) {
    return std::nullopt;
  }
  const std::string given = arguments.text("--delimiter");
  const bool is_character =
      given.size() == 1 && given.find_first_of("\" \r\n") == std::string::npos;
  return is_character ? given.front() : choose(arguments, "--delimiter", kDelimiters);
}

std::unique_ptr<transfer::TextFormat> format_of(const Arguments& arguments, std::string_view type) {
  if (type == "json") {
    refuse_flags(arguments,
                 {"--headerline", "--fields", "--fieldFile", "--columnsHaveTypes", "--parseGrace",
                  "--ignoreBlanks", "--useArrayIndexFields", "--delimiter", "--decimalMark",
                  "--quotes", "--skipLines", "--raggedRows"},
                 "is for tables; give --type csv or --type tsv");
    return transfer::make_json_format(arguments.has("--legacy"));
  }
  refuse_flags(arguments, {"--jsonArray", "--legacy"}, "is for JSON; give --type json");
  allow_one_of(arguments, {"--headerline", "--fields", "--fieldFile"});
  std::vector<std::string> fields = fields_of(arguments);
  if (fields.empty() && !arguments.has("--headerline")) {
    fail(Code::kInvalidOptions,
         "give --headerline if the table's first row names its fields, and otherwise --fields A,B");
  }
  return transfer::make_table_format({
      .delimiter = delimiter_of(arguments),
      .expects_tabs = type == "tsv",
      .decimal_mark = arguments.has("--decimalMark")
                          ? std::optional(choose(arguments, "--decimalMark", kDecimalMarks))
                          : std::nullopt,
      .has_quotes = arguments.has("--quotes")
                        ? std::optional(choose(arguments, "--quotes", kQuotings))
                        : std::nullopt,
      .fields = std::move(fields),
      .skipped_lines = static_cast<size_t>(arguments.integer("--skipLines", 0, 0, INT32_MAX)),
      .columns_have_types = arguments.has("--columnsHaveTypes"),
      .ignore_blanks = arguments.has("--ignoreBlanks"),
      .use_array_index_fields = arguments.has("--useArrayIndexFields"),
      .allow_ragged_rows = arguments.has("--raggedRows"),
      .grace = choose(arguments, "--parseGrace", kGraces),
  });
}

std::string collection_for(const Arguments& arguments, std::filesystem::path file) {
  if (!arguments.has("--collection") && (file.empty() || file == "-")) {
    fail(Code::kInvalidOptions, "name a file, or a collection with -c to read standard input");
  }
  file = file.extension() == ".gz" ? file.stem() : file;
  return arguments.text("--collection", file.stem().string());
}

commands::LoadOptions load_options_of(const Arguments& arguments, const std::string& path) {
  const bool has_keys = arguments.has("--upsertFields");
  commands::LoadOptions options{
      .collection = collection_for(arguments, path),
      .drop = arguments.has("--drop"),
      .mode = has_keys && !arguments.has("--mode") ? Mode::kUpsert
                                                   : choose(arguments, "--mode", kModes),
      .match_fields = split_at_commas(arguments.text("--upsertFields", "_id")),
      .stop_on_error = arguments.has("--stopOnError") || arguments.has("--maintainInsertionOrder"),
      .bypass_validation = arguments.has("--bypassDocumentValidation"),
  };
  if (options.mode == Mode::kInsert) {
    refuse_flags(arguments, {"--upsertFields"}, "means nothing with --mode insert");
  }
  if (options.mode == Mode::kDelete) {
    refuse_flags(arguments, {"--drop"}, "would leave --mode delete nothing to delete");
  }
  for (const std::string& field : options.match_fields) {
    if (field.empty() || field.starts_with('$')) {
      fail(Code::kBadValue, "--upsertFields takes the names of fields, and '{}' is none", field);
    }
  }
  return options;
}

int import_file(const Arguments& arguments) {
  const Operands operands(arguments, "FILE");
  if (!operands.path.empty()) {
    refuse_flags(arguments, {"--file"}, "names a second file");
  }
  allow_one_of(arguments, {"--skipErrors", "--stopOnError"});
  const std::string path = arguments.text("--file", operands.path);
  commands::LoadOptions load = load_options_of(arguments, path);
  const bool deletes = load.mode == Mode::kDelete;
  const transfer::ImportOptions options{
      .skip_errors = arguments.has("--skipErrors"),
      .needs_text = arguments.has("--drop") || arguments.has("--jsonArray"),
      .parsers =
          static_cast<size_t>(arguments.integer("--numInsertionWorkers", 0, 1, kMostParsers)),
  };
  const std::unique_ptr<transfer::TextFormat> format =
      format_of(arguments, file_type_of(arguments, path));
  transfer::InputStream input(path, arguments.text("--encoding"));

  const std::unique_ptr<client::Client> client = open_client(arguments, operands.address);
  load.database = database_of(arguments, *client, "test");
  const std::unique_ptr<transfer::Destination> destination = transfer::open_destination(
      *client, {.load = std::move(load), .write_concern = write_concern_of(arguments)});
  transfer::Console console(arguments.has("--quiet"));
  const transfer::ImportResult result =
      transfer::import_text(input, *format, *destination, options, console);
  console.note(fmt::format("{} document(s) {} successfully. {} document(s) failed to {}.",
                           result.applied, deletes ? "deleted" : "imported",
                           result.rejected + result.skipped, deletes ? "delete" : "import"));
  return console.has_omissions() ? 1 : 0;
}

}  // namespace

constinit const Command kImportCommand{
    .name = "import",
    .summary = "Load a JSON, CSV or TSV file into a collection",
    .flags = kImportFlags,
    .examples =
        "sheaf import movies_full.json -d demo -c movies --jsonArray --drop\n"
        "sheaf import people.csv --headerline --ignoreBlanks\n"
        "sheaf import prices.jsonl.gz --mode merge --upsertFields sku",
    .run = import_file,
};

}  // namespace sheaf::cli
