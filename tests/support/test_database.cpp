#include "support/test_database.h"

#include <algorithm>

#include "bson/json.h"
#include "commands/engine_state.h"

namespace sheaf::test {
namespace {

using bson::Value;

query::Tuning tuning_for(Mode mode) {
  switch (mode) {
    case Mode::kNoRewrites:
      return {.rewrites = false};
    case Mode::kBatchOfOne:
      return {.batch_rows = 1};
    case Mode::kOneThread:
      return {.threads = 1};
    case Mode::kManyThreads:
      return {.threads = 3, .batch_rows = 2, .rows_per_thread = 1};
    case Mode::kSpilling:
      return {.threads = 2, .batch_rows = 1, .rows_per_thread = 2, .memory_budget = 512};
    default:
      return {};
  }
}

bson::View failure_in(bson::View reply) {
  const Value refused = at(reply, "writeErrors.0");
  return refused.is_document() ? refused.as_view() : reply["ok"].is_truthy() ? bson::View() : reply;
}

void throw_any_failure(bson::View reply) {
  if (const bson::View failure = failure_in(reply); !failure.empty()) {
    fail(static_cast<Code>(failure["code"].as_integer()), "{}", failure["errmsg"].as_string());
  }
}

}  // namespace

bson::Document parse_json(std::string_view text) {
  std::string json(text);
  std::ranges::replace(json, '\'', '"');
  return bson::from_json(json);
}

std::string show(Value value) {
  std::string json = value.is_present() ? bson::to_json(value) : "missing";
  std::ranges::replace(json, '"', '\'');
  return json;
}

Value at(bson::View document, std::string_view path) {
  const size_t dot = path.find('.');
  const Value value = document[path.substr(0, dot)];
  if (dot == std::string_view::npos) {
    return value;
  }
  return value.is_document() || value.is_array() ? at(value.as_view(), path.substr(dot + 1))
                                                 : Value();
}

bson::Document TestClient::send(bson::View command, std::string_view database) {
  return bson::Document(connection_.run({database, command}));
}

bson::Document TestClient::send(std::string_view command, std::string_view database) {
  return send(parse_json(command).view(), database);
}

bson::Document TestClient::run(std::string_view command, std::string_view database) {
  bson::Document reply = send(command, database);
  throw_any_failure(reply);
  return reply;
}

int TestClient::code_of(std::string_view command, std::string_view database) {
  return static_cast<int>(
      failure_in(send(command, database))["code"].to_exact_integer().value_or(0));
}

std::vector<bson::Document> TestClient::drain(bson::View reply, int batch_size) {
  std::vector<bson::Document> documents;
  for (bson::Document last(reply);;) {
    throw_any_failure(last);
    const bson::View cursor = last["cursor"].as_view();
    for (const bson::Field item :
         cursor[cursor.contains("firstBatch") ? "firstBatch" : "nextBatch"].as_view()) {
      documents.emplace_back(item.value.as_view());
    }
    if (cursor["id"].as_integer() == 0) {
      return documents;
    }
    const catalog::Name name = catalog::Name::parse(cursor["ns"].as_string());
    last = send(bson::document({{"getMore", cursor["id"]},
                                {"collection", name.collection()},
                                {"batchSize", batch_size}})
                    .view(),
                name.database());
  }
}

std::string TestClient::results(std::string_view command, std::string_view database) {
  Arena arena;
  return show(bson::array_of(drain(send(command, database)), arena));
}

TestEngine::TestEngine(Mode mode) : engine_({.path = path(), .ephemeral = true}) {
  engine_.state().tuning = tuning_for(mode);
}

void TestDatabase::fill(std::string_view collection, int count,
                        FunctionRef<std::string(int)> make) {
  std::string documents;
  for (int number = 0; number < count; ++number) {
    documents.append(number == 0 ? "" : ",").append(make(number));
  }
  run(fmt::format("{{'insert': '{}', 'documents': [{}]}}", collection, documents));
}

}  // namespace sheaf::test
