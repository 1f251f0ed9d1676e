#include "workspace.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "bson/json.h"
#include "client/client.h"
#include "support/catch.h"

namespace sheaf::test {
namespace {

std::string bytes_of_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace

void Workspace::write(std::string_view name, std::string_view bytes) const {
  std::ofstream(directory_ / name, std::ios::binary) << bytes;
}

std::string Workspace::read(std::string_view name) const {
  REQUIRE(has(name));
  return bytes_of_file(directory_ / name);
}

bool Workspace::has(std::string_view name) const {
  return std::filesystem::exists(directory_ / name);
}

Outcome Workspace::run(std::string_view line, std::string input) const {
  std::istringstream words{std::string(line)};
  return run_sheaf(path(), {std::istream_iterator<std::string>(words), {}}, std::move(input));
}

std::string Workspace::must(std::string_view line, std::string input) const {
  const Outcome outcome = run(line, std::move(input));
  CAPTURE(line, outcome.errors);
  REQUIRE(outcome.status == 0);
  return outcome.output;
}

std::string Workspace::refusal(std::string_view line, std::string input) const {
  const Outcome outcome = run(line, std::move(input));
  CAPTURE(line, outcome.errors);
  REQUIRE(outcome.status == 1);
  return outcome.errors;
}

std::string Workspace::contents(std::string_view flags) const {
  constexpr std::string_view kGenerated = R"({"_id":{"$oid":")";
  std::istringstream lines(must(fmt::format("export {}", flags)));
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    kept.append(line.starts_with(kGenerated) ? "{" + line.substr(line.find('}') + 2) : line)
        .push_back('\n');
  }
  return kept;
}

bson::Document Workspace::command(std::string_view json, std::string_view store) const {
  return bson::Document(client::check_reply(
      client::open({.path = directory_ / store})->run("test", bson::from_json(json))));
}

std::string_view every_type() {
  static const std::string text =
      bytes_of_file(SHEAF_SOURCE_DIRECTORY "/tests/transfer/every_type.json");
  return text;
}

}  // namespace sheaf::test
