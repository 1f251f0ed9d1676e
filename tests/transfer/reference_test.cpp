#include "workspace.h"

namespace sheaf::test {
namespace {

TEST_CASE("bash completes commands and their flags") {
  const auto [words, expected] = GENERATE(table<std::string, std::string>({
      {"sheaf imp", "import"},
      {"sheaf import a.csv --upsertF", "--upsertFields"},
      {"sheaf --store a.sheaf export --jsonF", "--jsonFormat"},
      {"sheaf --vers", "--version"},
  }));
  const Workspace folder;
  folder.write("completion", folder.must("reference bash"));
  const std::string script = fmt::format(
      "source completion; COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _sheaf; echo "
      "\"${{COMPREPLY[*]}}\"",
      words);
  CHECK(run({.words = {"bash", "-c", script}, .directory = folder.path()}).output ==
        expected + "\n");
}

TEST_CASE("every command has help with examples, a part of the man page and zsh completion") {
  const Workspace folder;
  const std::string manual = folder.must("reference man");
  const std::string zsh = folder.must("reference zsh");
  for (const std::string name :
       {"import", "export", "dump", "restore", "copy", "serve", "reference"}) {
    CHECK(contains(
        folder.must(name + " --help").substr(folder.must(name + " --help").find("Examples:")),
        "sheaf " + name));
    CHECK(contains(manual, ".SS \"\\&sheaf " + name));
    CHECK(contains(zsh, "1:" + name + ")"));
  }
  CHECK(folder.must("--version") == "sheaf " SHEAF_VERSION "\n");
}

}  // namespace
}  // namespace sheaf::test
