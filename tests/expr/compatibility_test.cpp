#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "commands/command_table.h"
#include "expr/accumulator.h"
#include "expr/update.h"
#include "query/pipeline.h"
#include "query/window/window_function.h"
#include "support/catch.h"

namespace sheaf {
namespace {

using Names = std::vector<std::string_view>;

const std::filesystem::path kSource = SHEAF_SOURCE_DIRECTORY;

template <typename Table>
Names names_in(const Table& table) {
  Names names;
  for (const auto& row : table) {
    names.push_back(row.name);
  }
  return names;
}

std::vector<std::pair<std::string_view, Names>> language() {
  return {{"Filter operators", expr::filter_operator_names()},
          {"Update operators", expr::update_operator_names()},
          {"Stages", names_in(query::stage_kinds())},
          {"Accumulators", expr::accumulator_names()},
          {"Window functions, besides the accumulators", query::window_function_names()},
          {"Expression operators", expr::expression_operator_names()}};
}

std::string section(std::string_view title, Names names) {
  std::ranges::sort(names);
  std::string text = fmt::format("### {} ({})\n\n", title, names.size());
  for (const std::string_view name : names) {
    text += fmt::format("`{}`{}", name, name == names.back() ? "\n\n" : ", ");
  }
  return text;
}

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

TEST_CASE("the compatibility page lists what the tables hold") {
  std::string lists = section("Commands", names_in(commands::command_table()));
  for (const auto& [title, names] : language()) {
    lists += section(title, names);
  }
  const std::filesystem::path path = kSource / "docs/compatibility.md";
  std::string page = contents_of(path);
  const size_t start = page.find("### Commands");
  const size_t end = page.find("<!-- end of the generated lists -->");
  REQUIRE(start < end);
  REQUIRE(end != std::string::npos);
  if (std::getenv("SHEAF_UPDATE_DOCS") != nullptr) {
    std::ofstream(path) << page.replace(start, end - start, lists);
    return;
  }
  INFO("run this test with SHEAF_UPDATE_DOCS=1 to bring the page up to date");
  CHECK(page.substr(start, end - start) == lists);
}

TEST_CASE("some scenario uses each operator and stage") {
  // These describe the running server, so no recorded answer could hold for them.
  const std::set<std::string_view> unrecorded{"$collStats", "$currentOp", "$indexStats"};
  std::string scenarios;
  for (const auto& file : std::filesystem::directory_iterator(kSource / "tests/cases")) {
    scenarios += contents_of(file.path());
  }
  std::string unused;
  for (const auto& [title, names] : language()) {
    for (const std::string_view name : names) {
      if (!unrecorded.contains(name) && !scenarios.contains(fmt::format("\"{}\"", name))) {
        unused += fmt::format("{} ", name);
      }
    }
  }
  CAPTURE(unused);
  CHECK(unused.empty());
}

}  // namespace
}  // namespace sheaf
