#pragma once

#include <functional>
#include <string>
#include <vector>

#include "commands/connection.h"

namespace sheaf::test {

/// A store opened in this process, with one connection to its database `test`.
class OpenStore {
 public:
  explicit OpenStore(const std::string& path, bool durable = true)
      : engine_({.path = path, .ephemeral = !durable}) {}

  /// Runs a command in JSON. Throws what the reply reports, a write error included.
  bson::Document run(const std::string& command, std::string_view database = "test");
  commands::Engine& engine() { return engine_; }

 private:
  commands::Engine engine_;
  commands::Connection connection_{engine_};
};

/// Something that must happen wholly or not at all, and may be tried again if it has not.
using Step = std::function<void(OpenStore&)>;

/// Inserts, multi-updates, deletes, transactions, imports, builds of each kind of index, and drops.
std::vector<Step> mixed_workload(uint64_t seed);

/// A digest of every collection's name, documents, finished indexes and their entries.
size_t fingerprint(const std::string& path);

/// Whether `check` finds nothing.
bool is_clean(const std::string& path);

/// Whether an index build or an import has left tables behind.
bool has_unfinished_work(const std::string& path);

std::string read_file(const std::string& path);
/// Also removes the lock file, which a machine that has restarted would ignore.
void write_store(const std::string& path, std::string_view bytes);

}  // namespace sheaf::test
