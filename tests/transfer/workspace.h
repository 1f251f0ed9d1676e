#pragma once

#include <string>
#include <string_view>

#include "bson/view.h"
#include "support/catch.h"
#include "support/process.h"
#include "support/temporary_directory.h"

namespace sheaf::test {

/// A folder in which to run `sheaf`, with the default store.
class Workspace {
 public:
  void write(std::string_view name, std::string_view bytes) const;
  std::string read(std::string_view name) const;
  bool has(std::string_view name) const;
  const std::string& path() const { return directory_.path(); }

  /// `line` is divided at its spaces.
  Outcome run(std::string_view line, std::string input = {}) const;
  /// Requires success, and gives the standard output.
  std::string must(std::string_view line, std::string input = {}) const;
  /// Requires the status 1, and gives the standard error.
  std::string refusal(std::string_view line, std::string input = {}) const;

  /// What `export` gives with these further flags, less every generated `_id`.
  std::string contents(std::string_view flags = "-c c") const;

  /// Runs a command that must succeed, on the database `test`.
  bson::Document command(std::string_view json, std::string_view store = "store.sheaf") const;

 private:
  TemporaryDirectory directory_;
};

inline bool contains(std::string_view text, std::string_view part) {
  UNSCOPED_INFO("in: " << text.substr(0, 1000));
  return text.contains(part);
}

/// One document on each line, in canonical Extended JSON, with every BSON type among them.
std::string_view every_type();

}  // namespace sheaf::test
