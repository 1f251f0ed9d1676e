// Each limit admits what is just under it, and refuses what is far over it within bounded memory
// and time. The limits of the protocol and of imports are tried in those layers' tests.

#include "base/limits.h"

#include <sys/resource.h>

#include <filesystem>
#include <span>

#include "commands/engine_state.h"
#include "durability/workload.h"
#include "support/catch.h"
#include "support/child_process.h"
#include "support/temporary_directory.h"

namespace sheaf::test {
namespace {

std::string repeat(std::string_view text, size_t count) {
  std::string repeated;
  for (; count > 0; --count) {
    repeated += text;
  }
  return repeated;
}

/// `pattern` with each number below `count`, separated by commas.
std::string list(std::string_view pattern, size_t count) {
  std::string items;
  for (size_t number = 0; number < count; ++number) {
    items.append(number > 0 ? "," : "").append(fmt::format(fmt::runtime(pattern), number));
  }
  return items;
}

std::string nest(std::string_view open, std::string_view inner, std::string_view close,
                 size_t depth) {
  return repeat(open, depth).append(inner).append(repeat(close, depth));
}

void insert(OpenStore& store, const std::string& documents, const std::string& more = {}) {
  store.run(R"({"insert": "c", "documents": [)" + documents + "]" + more + "}");
}

void aggregate(OpenStore& store, const std::string& stages) {
  store.run(R"({"aggregate": "c", "cursor": {}, "pipeline": [)" + stages + "]}");
}

void create_index(OpenStore& store, const std::string& indexes) {
  store.run(R"({"createIndexes": "c", "indexes": [)" + indexes + "]}");
}

std::string in_transaction(size_t session, bool first) {
  return fmt::format(R"(, "lsid": {{"id": {{"$uuid": "00000000-0000-4000-8000-{:012}"}}}},
      "txnNumber": {{"$numberLong": "1"}}, "autocommit": false{})",
                     session, first ? R"(, "startTransaction": true)" : "");
}

struct Limit {
  std::string_view name;
  size_t under;
  size_t over;
  void (*bring)(OpenStore& store, size_t amount);
};

constexpr Limit kLimits[] = {
    {"document size", limits::kDocumentBytes - 30, 3 * limits::kDocumentBytes,
     [](OpenStore& store, size_t size) {
       insert(store, R"({"a": ")" + std::string(size, 'x') + "\"}");
     }},
    {"document depth", limits::kDocumentDepth, 1'000'000,
     [](OpenStore& store, size_t depth) { insert(store, nest(R"({"a":)", "1", "}", depth)); }},
    {"depth by update", limits::kDocumentDepth, 1'000'000,
     [](OpenStore& store, size_t depth) {
       store.run(R"({"update": "c", "updates": [{"q": {}, "u": {"$set": {")" +
                 repeat("b.", depth - 1) + R"(b": 1}}}]})");
     }},
    {"filter depth", limits::kFilterDepth - 2, 190,
     [](OpenStore& store, size_t depth) {
       aggregate(store, R"({"$match": {"a":)" +
                            nest(R"({"$elemMatch":)", R"({"$eq": 1})", "}", depth) + "}}");
     }},
    {"pipeline length", limits::kPipelineStages, 200'000,
     [](OpenStore& store, size_t count) {
       aggregate(store, list(R"({{"$set": {{"a": {}}}}})", count));
     }},
    {"nested pipelines", limits::kSubpipelineDepth, 45,
     [](OpenStore& store, size_t depth) {
       aggregate(store, nest(R"({"$unionWith": {"coll": "c", "pipeline": [)", "", "]}}", depth));
     }},
    {"regex size", limits::kRegexBytes - 5, 10'000'000,
     [](OpenStore& store, size_t size) {
       aggregate(store, R"({"$match": {"a": {"$regex": "(?#)" + std::string(size, 'x') + ")a\"}}}");
     }},
    {"regex backtracking", 15, 60,
     [](OpenStore& store, size_t size) {
       insert(store, R"({"a": ")" + std::string(size, 'x') + "!\"}");
       aggregate(store, R"({"$match": {"a": {"$regex": "^(x+x+)+$"}}})");
     }},
    {"sort fields", limits::kSortFields, 100'000,
     [](OpenStore& store, size_t count) {
       aggregate(store, R"({"$sort": {)" + list(R"("f{}": 1)", count) + "}}");
     }},
    {"range items", limits::kRangeItems, 2'000'000'000,
     [](OpenStore& store, size_t count) {
       aggregate(store,
                 fmt::format(R"({{"$set": {{"n": {{"$size": {{"$range": [0, {}]}}}}}}}})", count));
     }},
    {"array padding", limits::kArrayPadding, 2'000'000'000,
     [](OpenStore& store, size_t count) {
       store.run(fmt::format(
           R"({{"update": "c", "updates": [{{"q": {{}}, "u": {{"$set": {{"a.{}": 1}}}}}}]}})",
           count));
     }},
    {"database name", limits::kDatabaseNameBytes, 100'000,
     [](OpenStore& store, size_t size) {
       store.run(R"({"create": "c"})", std::string(size, 'd'));
     }},
    {"collection name", limits::kNamespaceBytes - 5, 100'000,
     [](OpenStore& store, size_t size) {
       store.run(R"({"create": ")" + std::string(size, 'c') + "\"}");
     }},
    {"indexes of a collection", limits::kIndexesPerCollection - 1, 100'000,
     [](OpenStore& store, size_t count) {
       create_index(store, list(R"({{"key": {{"f{0}": 1}}, "name": "{0}"}})", count));
     }},
    {"fields of an index", limits::kFieldsPerIndex, 100'000,
     [](OpenStore& store, size_t count) {
       create_index(store, R"({"name": "x", "key": {)" + list(R"("f{}": 1)", count) + "}}");
     }},
    {"views on views", limits::kViewDepth - 1, 1000,
     [](OpenStore& store, size_t depth) {
       for (size_t view = 0; view < depth; ++view) {
         store.run(fmt::format(R"({{"create": "v{}", "viewOn": "v{}", "pipeline": []}})", view + 1,
                               view));
       }
       store.run(fmt::format(R"({{"find": "v{}"}})", depth));
     }},
    {"writes in a batch", limits::kWriteBatchSize, 10 * limits::kWriteBatchSize,
     [](OpenStore& store, size_t count) { insert(store, list(R"({{"a": {}}})", count)); }},
    {"growth of the file under a transaction", 1000, 5000,
     [](OpenStore& store, size_t megabytes) {
       commands::EngineState& engine = store.engine().state();
       insert(store, "{}", in_transaction(0, true));
       engine.housekeeper.tidy();
       std::filesystem::resize_file(engine.store.path(), megabytes * limits::kMebibyte);
       engine.housekeeper.tidy();
       insert(store, "{}", in_transaction(0, false));
     }},
    {"cursors", limits::kCursors, 10 * limits::kCursors,
     [](OpenStore& store, size_t count) {
       for (; count > 0; --count) {
         store.run(R"({"find": "c", "batchSize": 0})");
       }
     }},
};

/// These take several seconds and hundreds of megabytes each.
constexpr Limit kCostlyLimits[] = {
    {"collections", limits::kTables / 2 - 300, limits::kTables,
     [](OpenStore& store, size_t count) {
       for (; count > 0; --count) {
         store.run(fmt::format(R"({{"create": "c{}"}})", count));
       }
     }},
    {"index keys of a document", limits::kIndexKeyBytesPerDocument / limits::kMebibyte - 10,
     1'000'000,
     [](OpenStore& store, size_t count) {
       create_index(store, R"({"name": "x", "key": {"a": 1, "b": 1}})");
       insert(store, R"({"a": [)" + list("{}", count) + R"(], "b": ")" +
                         std::string(limits::kMebibyte, 'x') + "\"}");
     }},
    {"transaction size", limits::kTransactionBytes / limits::kMebibyte - 2, 10'000,
     [](OpenStore& store, size_t count) {
       const std::string document = R"({"a": ")" + std::string(limits::kMebibyte, 'x') + "\"}";
       for (size_t number = 0; number < count; ++number) {
         insert(store, document, in_transaction(0, number == 0));
       }
       store.run(R"({"commitTransaction": 1)" + in_transaction(0, false) + "}", "admin");
     }},
    {"open transactions", limits::kSnapshots / 2, 10 * limits::kSnapshots,
     [](OpenStore& store, size_t count) {
       for (size_t session = 0; session < count; ++session) {
         insert(store, "{}", in_transaction(session, true));
       }
     }},
};

/// Whether the amount is admitted. Either way the store must go on working.
bool is_admitted(const Limit& limit, size_t amount) {
  const TemporaryDirectory directory;
  const auto attempt = [&] {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    const rlimit memory{rlim_t{2} << 30, RLIM_INFINITY};
    const rlimit seconds{20, RLIM_INFINITY};
    setrlimit(RLIMIT_DATA, &memory);
    setrlimit(RLIMIT_CPU, &seconds);
#endif
    OpenStore store(directory / "store.sheaf", false);
    insert(store, R"({"a": []})");
    const std::optional<Code> code = code_thrown_by([&] { limit.bring(store, amount); });
    invariant(code != Code::kInternalError, "a refusal is deliberate");
    store.run(R"({"count": "c"})");
    return code ? 1 : 0;
  };
  const int outcome = ChildProcess(attempt).wait();
  CAPTURE(amount, outcome);
  CHECK((outcome == 0 || outcome == 1));
  return outcome == 0;
}

void try_limits(std::span<const Limit> table) {
  for (const Limit& limit : table) {
    CAPTURE(limit.name);
    CHECK(is_admitted(limit, limit.under));
    CHECK(!is_admitted(limit, limit.over));
  }
}

TEST_CASE("limits admit what is under them and refuse what is far over") {
  try_limits(kLimits);
}

TEST_CASE("so do the limits that are costly to reach", "[.costly]") {
  try_limits(kCostlyLimits);
}

}  // namespace
}  // namespace sheaf::test
