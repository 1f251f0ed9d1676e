// Runs the examples of the README and the manual, each page in a folder of its own.
//
// The ```js blocks of a page run in order in one shell, on a database `demo` with the films in
// `movies`. A line `// => TEXT` requires TEXT in the output of its block. The ```sh blocks run in
// one bash, which stops at the first failure.

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBlockEnd = "-- end of block --";

struct Example {
  std::string code;
  std::vector<std::string> expected;
};

std::vector<fs::path> manual_pages() {
  std::vector<fs::path> pages{SHEAF_SOURCE_DIRECTORY "/README.md"};
  for (const auto& entry : fs::directory_iterator(SHEAF_SOURCE_DIRECTORY "/docs")) {
    if (entry.path().extension() == ".md") {
      pages.push_back(entry.path());
    }
  }
  std::ranges::sort(pages);
  return pages;
}

std::vector<Example> examples_of(const fs::path& page, std::string_view language) {
  constexpr std::string_view kExpects = "// => ";
  std::vector<Example> examples;
  std::ifstream file(page);
  bool inside = false;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("```")) {
      inside = line.substr(3) == language;
      examples.resize(examples.size() + (inside ? 1 : 0));
    } else if (inside) {
      if (const size_t mark = line.find(kExpects); mark != std::string::npos) {
        examples.back().expected.push_back(line.substr(mark + kExpects.size()));
      }
      examples.back().code += line + "\n";
    }
  }
  return examples;
}

void check_shell_examples(const std::vector<Example>& examples) {
  const TemporaryDirectory folder;
  const std::string films = SHEAF_SOURCE_DIRECTORY "/data/movies_full.json";
  REQUIRE(run_sheaf(folder.path(), {"import", films, "-d", "demo", "-c", "movies"}).status == 0);
  std::string input;
  for (const Example& example : examples) {
    input += fmt::format("{}\nprint('{}')\n", example.code, kBlockEnd);
  }
  const Outcome outcome = run_sheaf(folder.path(), {"demo", "--quiet"}, input);
  CAPTURE(outcome.errors);
  CHECK(outcome.status == 0);
  std::string_view rest = outcome.output;
  for (const Example& example : examples) {
    const size_t end = rest.find(kBlockEnd);
    const std::string output(rest.substr(0, end));
    CAPTURE(example.code, output);
    REQUIRE(end != std::string_view::npos);
    for (const std::string& text : example.expected) {
      CAPTURE(text);
      CHECK(output.contains(text));
    }
    rest.remove_prefix(end + kBlockEnd.size());
  }
}

void check_command_examples(const std::vector<Example>& examples) {
  const TemporaryDirectory folder;
  fs::create_directory_symlink(SHEAF_SOURCE_DIRECTORY "/data", folder / "data");
  std::string script = "PATH=$(dirname \"$0\"):$PATH\n";
  for (const Example& example : examples) {
    script += example.code;
  }
  const Outcome outcome = run({{"bash", "-exc", script, sheaf_binary()}, folder.path()});
  CAPTURE(outcome.errors);
  CHECK(outcome.status == 0);
}

}  // namespace

TEST_CASE("every example in the manual runs, and prints what it says") {
  const fs::path page = GENERATE(from_range(manual_pages()));
  CAPTURE(page.filename());
  if (const std::vector<Example> examples = examples_of(page, "js"); !examples.empty()) {
    check_shell_examples(examples);
  }
  if (const std::vector<Example> examples = examples_of(page, "sh"); !examples.empty()) {
    check_command_examples(examples);
  }
}

}  // namespace sheaf::test
