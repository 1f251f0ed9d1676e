// Replays `transcripts/`. In each file, "> " starts a statement, "| " continues it, "#" starts a
// comment, and every other line is what it must print. Each statement has a process of its own,
// and each file a store.
#include <filesystem>
#include <fstream>

#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

struct Exchange {
  std::string statement;
  std::string output;
};

std::vector<Exchange> read_transcript(const std::filesystem::path& path) {
  std::vector<Exchange> exchanges;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("> ")) {
      exchanges.push_back({line.substr(2)});
    } else if (line.starts_with("| ")) {
      exchanges.back().statement.append("\n").append(line.substr(2));
    } else if (!line.empty() && !line.starts_with('#')) {
      exchanges.back().output.append(line).append("\n");
    }
  }
  return exchanges;
}

std::vector<std::filesystem::path> transcripts() {
  return {std::filesystem::directory_iterator(SHEAF_SOURCE_DIRECTORY "/tests/shell/transcripts"),
          std::filesystem::directory_iterator()};
}

TEST_CASE("statements print what their transcripts say") {
  const std::filesystem::path path = GENERATE(from_range(transcripts()));
  const TemporaryDirectory folder;
  const std::vector<Exchange> exchanges = read_transcript(path);
  REQUIRE(!exchanges.empty());
  for (const auto& [statement, output] : exchanges) {
    CAPTURE(path.filename(), statement);
    const Outcome outcome = run_sheaf(folder.path(), {"--eval", statement});
    CHECK(outcome.output + outcome.errors == output);
    CHECK(outcome.status == (outcome.errors.empty() ? 0 : 1));
  }
}

}  // namespace
}  // namespace sheaf::test
