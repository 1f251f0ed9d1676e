#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "commands/connection.h"
#include "support/temporary_directory.h"

namespace sheaf::test {

/// Ways to execute a query, none of which may change its answer.
enum class Mode { kDefault, kNoRewrites, kBatchOfOne, kOneThread, kManyThreads, kSpilling };

/// One client of an engine. Commands are Extended JSON, in which `'` may stand for `"`.
class TestClient {
 public:
  explicit TestClient(commands::Engine& engine) : connection_(engine) {}

  /// Gives the reply, whatever it says.
  bson::Document send(bson::View command, std::string_view database = "test");
  bson::Document send(std::string_view command, std::string_view database = "test");
  /// Throws unless the command and each of its statements succeeded.
  bson::Document run(std::string_view command, std::string_view database = "test");
  /// The code of the command's failure or of its first write error, and 0 for neither.
  int code_of(std::string_view command, std::string_view database = "test");

  /// The documents of the cursor in `reply`, to its end. Throws if the reply is a failure.
  std::vector<bson::Document> drain(bson::View reply, int batch_size = 0);
  /// The results of a command that gives a cursor, as a JSON array with `'` for `"`.
  std::string results(std::string_view command, std::string_view database = "test");

  commands::Connection& connection() { return connection_; }

 private:
  commands::Connection connection_;
};

/// An engine on a store that is removed with it.
class TestEngine {
 public:
  explicit TestEngine(Mode mode = Mode::kDefault);

  std::string path() const { return directory_ / "store.sheaf"; }
  commands::Engine& engine() { return engine_; }

 private:
  TemporaryDirectory directory_;
  commands::Engine engine_;
};

class TestDatabase : public TestEngine, public TestClient {
 public:
  explicit TestDatabase(Mode mode = Mode::kDefault) : TestEngine(mode), TestClient(engine()) {}

  /// Inserts `count` documents, each the JSON that `make` gives for its number.
  void fill(std::string_view collection, int count, FunctionRef<std::string(int)> make);
};

bson::Document parse_json(std::string_view text);
std::string show(bson::Value value);
/// The value at a dotted path, in which a numeral selects an item of an array.
bson::Value at(bson::View document, std::string_view path);

}  // namespace sheaf::test
