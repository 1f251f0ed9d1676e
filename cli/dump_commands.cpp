// The commands that move whole collections, with their options and indexes.
#include <filesystem>

#include "cli/transfer_commands.h"
#include "cli/transfer_flags.h"
#include "transfer/copy.h"
#include "transfer/dump.h"
#include "transfer/restore.h"

namespace sheaf::cli {
namespace {

constexpr std::string_view kDefaultFolder = "dump";

constexpr Flag kArchiveFlag{"--archive", "-",
                            "Use one file, given as --archive=FILE, or else the standard stream",
                            Flag::Use::kImplied};
constexpr Flag kDropFlag{"--drop", "", "Replace collections of the same name"};

constexpr auto kDumpFlags = join_flags(
    std::array{
        Flag{"STORE", "", "A store file or a mongodb:// address, in place of --store",
             Flag::Use::kRepeated},
        Flag{"-o,--out", "FOLDER", "The folder (default: dump)"},
        kArchiveFlag,
        Flag{"--gzip", "", "Compress the files"},
        Flag{"--viewsAsCollections", "", "Dump the results of views, and nothing else"},
    },
    kSelectionFlags, kQueryFlags, kConnectionFlags);

constexpr auto kRestoreFlags = join_flags(
    std::array{
        Flag{"PATH", "",
             "A dump, one database's folder, a .bson file or an archive (default: dump)",
             Flag::Use::kRepeated},
        Flag{"--dir", "PATH", "The same"},
        kArchiveFlag,
        Flag{"--gzip", "", "Where a folder has both kinds of file, take the compressed ones"},
        kDropFlag,
        Flag{"--nsInclude", "PATTERN", "Only collections such as 'demo.*'", Flag::Use::kRepeated},
        Flag{"--nsExclude", "PATTERN", "Leave out such collections", Flag::Use::kRepeated},
        Flag{"--nsFrom", "PATTERN", "Rename such collections...", Flag::Use::kRepeated},
        Flag{"--nsTo", "PATTERN", "...to this, with as many stars", Flag::Use::kRepeated},
        Flag{"--noIndexRestore", "", "Build no indexes"},
        Flag{"--noOptionsRestore", "", "Leave out validators, collations and other options"},
        Flag{"--dryRun", "", "Read and check the dump, and change nothing"},
        Flag{"--stopOnError", "", "Stop at the first rejected document or collection"},
        Flag{"--maintainInsertionOrder", "", "The same; the dump's order is always kept"},
        Flag{"--bypassDocumentValidation", "",
             "Do not apply the validator of a collection that is there"},
        kWriteConcernFlag,
    },
    kSelectionFlags, kConnectionFlags);

constexpr auto kCopyFlags = join_flags(
    std::array{
        Flag{"FROM", "", "A store file or a mongodb:// address", Flag::Use::kRequired},
        Flag{"TO", "", "Another", Flag::Use::kRequired},
        kDropFlag,
        Flag{"--shardKey", "JSON", "Shard each collection on this key, as {_id: 'hashed'}"},
        Flag{"--toDb", "NAME", "What the one database is called at the target"},
        kWriteConcernFlag,
        kQuietFlag,
    },
    kSelectionFlags);

void require_database(const Arguments& arguments, const transfer::Selection& selection,
                      std::string_view flag) {
  if (selection.database.empty()) {
    refuse_flags(arguments, {flag}, "needs --db");
  }
}

int dump(const Arguments& arguments) {
  allow_one_of(arguments, {"--out", "--archive"});
  const Operands operands(arguments, "STORE");
  if (!operands.path.empty() || arguments.text("--out") == "-") {
    fail(Code::kInvalidOptions,
         "name the dump with --out FOLDER, with --archive=FILE, or with --archive alone for "
         "standard output");
  }
  if (!arguments.has("--collection")) {
    refuse_flags(arguments, {"--query", "--queryFile"}, "needs --collection");
  }
  const std::unique_ptr<client::Client> client = open_client(arguments, operands.address);
  const transfer::DumpOptions options{
      .selection = selection_of(arguments, *client),
      .filter = query_of(arguments),
      .views_as_collections = arguments.has("--viewsAsCollections")};
  require_database(arguments, options.selection, "--collection");
  const transfer::DumpLocation location{
      .path = arguments.text("--archive", arguments.text("--out", kDefaultFolder)),
      .is_archive = arguments.has("--archive"),
      .gzip = arguments.has("--gzip")};
  protect_store(arguments, operands.address, location.path);
  transfer::Console console(arguments.has("--quiet"));
  transfer::dump(*client, location, options, console);
  return console.has_omissions() ? 1 : 0;
}

transfer::DumpLocation source_of(const Arguments& arguments, const std::string& operand) {
  allow_one_of(arguments, {"--dir", "--archive"});
  if (!operand.empty()) {
    refuse_flags(arguments, {"--dir"}, "names a second dump");
    if (arguments.text("--archive", "-") != "-") {
      fail(Code::kInvalidOptions, "--archive names a second dump");
    }
  }
  const std::string path =
      operand.empty() ? arguments.text("--archive", arguments.text("--dir", kDefaultFolder))
                      : operand;
  const bool is_other_file =
      std::filesystem::is_regular_file(path) && !transfer::is_file_of_dump_folder(path);
  return {.path = path,
          .is_archive = arguments.has("--archive") || is_other_file,
          .gzip = arguments.has("--gzip")};
}

std::vector<transfer::NamePattern> patterns_of(const Arguments& arguments, std::string_view flag) {
  std::vector<transfer::NamePattern> patterns;
  for (const std::string& pattern : arguments.all(flag)) {
    if (pattern.contains('$')) {
      fail(Code::kNotImplemented, "{} has no $variables$; a star stands for any characters", flag);
    }
    patterns.emplace_back(pattern);
  }
  return patterns;
}

std::vector<transfer::Renaming> renamings_of(const Arguments& arguments) {
  const std::vector<transfer::NamePattern> from = patterns_of(arguments, "--nsFrom");
  const std::vector<transfer::NamePattern> to = patterns_of(arguments, "--nsTo");
  if (!std::ranges::equal(from, to, {}, &transfer::NamePattern::stars,
                          &transfer::NamePattern::stars)) {
    fail(Code::kInvalidOptions, "each --nsFrom needs an --nsTo with as many stars");
  }
  std::vector<transfer::Renaming> renamings;
  renamings.reserve(from.size());
  for (size_t index = 0; index < from.size(); ++index) {
    renamings.push_back({from[index], to[index]});
  }
  return renamings;
}

transfer::RebuildOptions rebuilding_of(const Arguments& arguments) {
  return {
      .drop = arguments.has("--drop"),
      .stop_on_error = arguments.has("--stopOnError") || arguments.has("--maintainInsertionOrder"),
      .bypass_validation = arguments.has("--bypassDocumentValidation"),
      .write_concern = write_concern_of(arguments)};
}

int restore(const Arguments& arguments) {
  const Operands operands(arguments, "PATH");
  const transfer::DumpLocation location = source_of(arguments, operands.path);
  const std::unique_ptr<client::Client> client = open_client(arguments, operands.address);
  transfer::RestoreOptions options{
      .selection = selection_of(arguments, *client),
      .renamings = renamings_of(arguments),
      .rebuild = rebuilding_of(arguments),
      .with_indexes = !arguments.has("--noIndexRestore"),
      .with_options = !arguments.has("--noOptionsRestore"),
      .dry_run = arguments.has("--dryRun"),
  };
  options.selection.included = patterns_of(arguments, "--nsInclude");
  options.selection.excluded = patterns_of(arguments, "--nsExclude");
  transfer::Console console(arguments.has("--quiet"));
  transfer::restore(*client, location, options, console);
  return console.has_omissions() ? 1 : 0;
}

int copy(const Arguments& arguments) {
  refuse_flags(arguments, {"--store"}, "is not for copy, which names both of its sides");
  const std::string from = arguments.text("FROM");
  const std::string to = arguments.text("TO");
  std::error_code either_is_absent;
  if (from == to || std::filesystem::equivalent(from, to, either_is_absent)) {
    fail(Code::kInvalidOptions, "the source and the target are the same");
  }
  if (!client::is_server_address(from) && !std::filesystem::exists(from)) {
    fail(Code::kFileNotOpen, "there is no store {}", from);
  }
  const std::unique_ptr<client::Client> source = client::open({.path = from});
  const std::unique_ptr<client::Client> target = client::open({.path = to});
  const std::string addressed = target->default_database();
  const transfer::CopyOptions options{
      .selection = selection_of(arguments, *source),
      .new_database = arguments.text("--toDb", addressed),
      .rebuild = {.drop = arguments.has("--drop"),
                  .write_concern = write_concern_of(arguments),
                  .shard_key = document_of(arguments, "--shardKey")},
  };
  require_database(arguments, options.selection, "--collection");
  if (!options.new_database.empty() && options.selection.database.empty()) {
    fail(Code::kInvalidOptions, "only one database can become '{}'; choose it with --db",
         options.new_database);
  }
  if (!addressed.empty() && addressed != options.new_database) {
    fail(Code::kInvalidOptions, "--toDb and the target's address name different databases");
  }
  transfer::Console console(arguments.has("--quiet"));
  transfer::copy(*source, *target, options, console);
  return console.has_omissions() ? 1 : 0;
}

}  // namespace

constinit const Command kDumpCommand{
    .name = "dump",
    .summary = "Write collections, with their indexes, in mongodump's formats",
    .flags = kDumpFlags,
    .examples =
        "sheaf dump -d demo -o backups/monday\n"
        "sheaf dump --archive=everything.gz --gzip",
    .run = dump,
};

constinit const Command kRestoreCommand{
    .name = "restore",
    .summary = "Load what sheaf dump or mongodump wrote",
    .flags = kRestoreFlags,
    .examples =
        "sheaf restore backups/monday --drop\n"
        "sheaf restore --archive=everything.gz --nsFrom 'demo.*' --nsTo 'old.*'",
    .run = restore,
};

constinit const Command kCopyCommand{
    .name = "copy",
    .summary = "Copy databases between stores and servers, and verify them",
    .flags = kCopyFlags,
    .examples =
        "sheaf copy store.sheaf mongodb://127.0.0.1:27017 -d demo --shardKey '{_id: \"hashed\"}'\n"
        "sheaf copy mongodb://127.0.0.1:27017/demo laptop.sheaf",
    .run = copy,
};

}  // namespace sheaf::cli
