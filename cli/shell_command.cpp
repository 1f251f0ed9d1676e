#include "cli/shell_command.h"

#include <array>
#include <filesystem>

#include "base/error.h"
#include "cli/transfer_flags.h"
#include "client/client.h"
#include "shell/shell.h"

namespace sheaf::cli {
namespace {

constexpr std::array kShellFlags = join_flags(
    std::array{
        Flag{"WORDS", "",
             "In any order: a FILE.sheaf or a mongodb:// address, a database, SCRIPT.js files",
             Flag::Use::kRepeated},
        Flag{"--eval", "JS", "Run this, print its value and leave", Flag::Use::kRepeated},
        Flag{"-f,--file", "SCRIPT", "Run this file and leave", Flag::Use::kRepeated},
        Flag{"--shell", "", "Go on to the prompt after --eval and the scripts"},
        Flag{"--json", "canonical", "Print values as Extended JSON; also --json=relaxed",
             Flag::Use::kImplied},
        Flag{"--quiet", "", "Leave out the greeting"},
        Flag{"--host", "HOST", "Use the server on this HOST or HOST:PORT"},
    },
    kServerFlags);

bool names_script(const std::string& word) {
  return word.ends_with(".js") || word.ends_with(".mongodb");
}

/// As in `localhost:27017/films`.
bool names_host(const std::string& word) {
  return word.find(':') < word.find('/') && !std::filesystem::exists(word);
}

void set_once(std::string& place, const std::string& word, std::string_view role) {
  if (!place.empty()) {
    fail(Code::kInvalidOptions, "two words name a {}; see 'sheaf --help' for the commands", role);
  }
  place = word;
}

int run_shell(const Arguments& arguments) {
  shell::Options options{
      .evaluations = arguments.all("--eval"),
      .stay = arguments.has("--shell"),
      .quiet = arguments.has("--quiet"),
      .json = arguments.text("--json"),
  };
  if (arguments.has("--json") && options.json != "canonical" && options.json != "relaxed") {
    fail(Code::kBadValue, "--json takes canonical or relaxed, not '{}'", options.json);
  }
  std::string address;
  for (const std::string& word : arguments.all("WORDS")) {
    if (client::is_server_address(word) || word.ends_with(".sheaf")) {
      set_once(address, word, "store or server");
    } else if (names_script(word)) {
      options.script_files.push_back(word);
    } else if (names_host(word)) {
      set_once(address, "mongodb://" + word, "store or server");
    } else if (word.find_first_of("./") != std::string::npos) {
      fail(Code::kBadValue,
           "'{}' is no command, database, FILE.sheaf or SCRIPT.js; see 'sheaf --help'", word);
    } else {
      set_once(options.database, word, "database");
    }
  }
  options.script_files.append_range(arguments.all("--file"));
  options.location = location_of(arguments, address, options.database);
  return shell::run(options);
}

}  // namespace

constinit const Command kShellCommand{
    .summary =
        "MongoDB's documents, queries and indexes in one file.\n"
        "Without a subcommand, this is the JavaScript shell.",
    .flags = kShellFlags,
    .examples =
        "sheaf films.sheaf demo\n"
        "sheaf demo --eval 'db.movies.findOne()'\n"
        "sheaf demo report.js\n"
        "sheaf mongodb://127.0.0.1:27017/demo",
    .run = run_shell,
};

}  // namespace sheaf::cli
