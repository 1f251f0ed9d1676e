#pragma once

#include <string>
#include <vector>

namespace sheaf::shell {

struct Options {
  /// A store's file or a server's address.
  std::string location;
  /// Empty for the one that the address names, or else `test`.
  std::string database;
  /// These run first, and the value of the last is printed.
  std::vector<std::string> evaluations;
  std::vector<std::string> script_files;
  /// Reads standard input even after evaluations or files.
  bool stay = false;
  /// Leaves out the banner.
  bool quiet = false;
  /// "canonical" or "relaxed" to print results as that Extended JSON, or empty.
  std::string json;
};

/// Runs the JavaScript shell, once in a process, and gives the exit status.
int run(const Options& options);

}  // namespace sheaf::shell
