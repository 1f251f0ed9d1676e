#include <set>

#include "bson/builder.h"
#include "cli/transfer_commands.h"
#include "cli/transfer_flags.h"
#include "transfer/export.h"
#include "transfer/schema.h"

namespace sheaf::cli {
namespace {

using bson::JsonStyle;
using bson::Value;

constexpr std::array kOutputFlags{
    Flag{"STORE", "", "A store file or a mongodb:// address, in place of --store"},
    Flag{"-d,--db", "NAME", "The database (default: test)"},
    Flag{"-c,--collection", "NAME", "The collection or view", Flag::Use::kRequired},
    Flag{"-o,--out", "FILE", "The file, gzipped if it ends in .gz (default: standard output)"},
    Flag{"--type", "TYPE", "json, csv or tsv (default: by the file's extension, else json)"},
    Flag{"--jsonArray", "", "Write one array, and not a document on each line"},
    Flag{"--pretty", "", "Indent the JSON"},
    Flag{"--jsonFormat", "FORM", "lossless (the default), relaxed or canonical"},
    Flag{"--noHeaderLine", "", "Leave out the table's row of headings"},
    Flag{"--allowFormulas", "", "Put no apostrophe before text that a spreadsheet would run"},
};

constexpr std::array kOrderFlags{
    Flag{"--sort", "JSON", "The order, as {year: -1}"},
    Flag{"--skip", "N", "Pass over the first N documents"},
    Flag{"--limit", "N", "Write at most N documents"},
    Flag{"--forceTableScan", "", "Use no index"},
    Flag{"--assertExists", "", "Fail if there is no such collection, as happens without it too"},
};

constexpr auto kExportFlags =
    join_flags(kOutputFlags, kFieldFlags, kQueryFlags, kOrderFlags, kConnectionFlags);

constexpr Choice<JsonStyle> kStyles[] = {{"lossless", JsonStyle::kLossless},
                                         {"relaxed", JsonStyle::kRelaxed},
                                         {"canonical", JsonStyle::kCanonical}};

std::unique_ptr<transfer::ExportFormat> format_of(const Arguments& arguments, std::string_view type,
                                                  std::span<const std::string> fields) {
  if (type == "json") {
    refuse_flags(arguments, {"--noHeaderLine", "--allowFormulas"},
                 "is for tables; give --type csv or --type tsv");
    return transfer::make_json_export({.style = choose(arguments, "--jsonFormat", kStyles),
                                       .as_array = arguments.has("--jsonArray"),
                                       .pretty = arguments.has("--pretty")});
  }
  refuse_flags(arguments, {"--jsonArray", "--pretty", "--jsonFormat"},
               "is for JSON; give --type json");
  if (fields.empty()) {
    fail(Code::kInvalidOptions, "a table needs its columns; give --fields A,B or --fieldFile");
  }
  return transfer::make_table_export(fields, {.delimiter = type == "tsv" ? '\t' : ',',
                                              .has_header = !arguments.has("--noHeaderLine"),
                                              .allows_formulas = arguments.has("--allowFormulas")});
}

/// As in mongoexport, a dotted name keeps the whole of its top-level field.
bson::Document projection_for(std::span<const std::string> fields) {
  std::set<std::string> seen;
  bson::Builder projection;
  for (const std::string& field : fields) {
    if (const auto [name, is_new] = seen.insert(field.substr(0, field.find('.'))); is_new) {
      projection.append(*name, 1);
    }
  }
  return projection.finish();
}

bson::Document find_command(const Arguments& arguments, bson::View projection) {
  const bson::Document natural_order = bson::document({{"$natural", 1}});
  return bson::document({
      {"find", arguments.text("--collection")},
      {"filter", query_of(arguments)},
      {"projection", projection},
      {"sort", document_of(arguments, "--sort")},
      {"skip", arguments.integer("--skip", 0, 0, INT64_MAX)},
      {"limit", arguments.integer("--limit", 0, 0, INT64_MAX)},
      {"hint", arguments.has("--forceTableScan") ? natural_order : Value()},
  });
}

int export_collection(const Arguments& arguments) {
  const std::string path = arguments.text("--out");
  const std::string_view type = file_type_of(arguments, path);
  const std::vector<std::string> fields = fields_of(arguments);
  const std::unique_ptr<transfer::ExportFormat> format = format_of(arguments, type, fields);

  const std::unique_ptr<client::Client> client = open_client(arguments, arguments.text("STORE"));
  const std::string database = database_of(arguments, *client, "test");
  const std::string collection = arguments.text("--collection");
  if (!transfer::find_schema(*client, database, collection)) {
    fail(Code::kNamespaceNotFound, "there is no collection {}.{}{}", database, collection,
         client->engine() != nullptr && !client->engine()->has_file()
             ? ", and no store; name one with --store"
             : "");
  }
  // A table picks its own cells, so a projection only pays where it saves traffic.
  const bool projects = type == "json" || client->engine() == nullptr;
  transfer::Cursor cursor(
      *client, database,
      find_command(arguments, projects ? projection_for(fields) : bson::Document()));
  protect_store(arguments, arguments.text("STORE"), path);
  transfer::OutputStream output(path, path.ends_with(".gz"));
  transfer::Console console(arguments.has("--quiet"), /*shows_progress=*/!output.is_terminal());
  const uint64_t count = transfer::export_text(std::move(cursor), *format, output, console);
  console.note(fmt::format("exported {} record{}", count, count == 1 ? "" : "s"));
  return 0;
}

}  // namespace

constinit const Command kExportCommand{
    .name = "export",
    .summary = "Write a collection as JSON, CSV or TSV",
    .flags = kExportFlags,
    .examples =
        "sheaf export -d demo -c movies -o movies.jsonl\n"
        "sheaf export -d demo -c movies -o recent.csv -f title,year -q '{year: {$gte: 2010}}'",
    .run = export_collection,
};

}  // namespace sheaf::cli
