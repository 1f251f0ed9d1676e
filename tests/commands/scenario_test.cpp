// Replays `tests/cases/*.jsonl`: one scenario a line, with the answers that mongod gave.
//
//   name     what it covers
//   docs     collection -> documents to insert first
//   indexes  collection -> specifications to create next
//   steps    each has `run`, a command; `expect`, its answer; and perhaps `db`, `ordered` and
//   `pick`
//
// An answer is `{docs}`, `{error}`, or fields of the reply with `writeErrors` as [index, code]
// pairs. A code of 0 stands for any refusal.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "bson/json.h"
#include "support/catch.h"
#include "support/test_database.h"

namespace sheaf::test {
namespace {

using bson::Value;
using bson::View;

std::vector<std::string> read_scenarios() {
  std::vector<std::string> lines;
  for (const auto& entry :
       std::filesystem::directory_iterator(SHEAF_SOURCE_DIRECTORY "/tests/cases")) {
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      lines.push_back(line);
    }
  }
  std::ranges::sort(lines);
  return lines;
}

/// Keeps types and the order of fields, and twelve digits of a double.
std::string comparable(Value value) {
  if (value.is(bson::Type::kDouble)) {
    return value.is_nan() ? "nan" : fmt::format("double {:.12g}", value.as_double());
  }
  if (!value.is_document() && !value.is_array()) {
    return value.is_present() ? bson::to_json(value, bson::JsonStyle::kCanonical) : "missing";
  }
  std::string text = value.is_array() ? "[" : "{";
  for (const auto& [name, inner] : value.as_view()) {
    text += fmt::format("{}: {}, ", value.is_array() ? "" : name, comparable(inner));
  }
  return text + "}";
}

std::vector<std::string> comparable_items(Value items, bool ordered) {
  std::vector<std::string> texts;
  for (const bson::Field item : items.as_view()) {
    texts.push_back(comparable(item.value));
  }
  if (!ordered) {
    std::ranges::sort(texts);
  }
  return texts;
}

View view_or_empty(Value value) {
  return value.is_present() ? value.as_view() : View();
}

bson::Document picked(View document, Value names) {
  if (names.is_missing()) {
    return bson::Document(document);
  }
  bson::Builder kept;
  for (const bson::Field name : names.as_view()) {
    kept.append(name.value.as_string(), document[name.value.as_string()]);
  }
  return kept.finish();
}

/// The reply, with a cursor read to its end as `docs`. One document at a time, it is suspended
/// after each.
bson::Document answer(TestDatabase& database, View step, bool one_at_a_time) {
  bson::Builder command;
  command.append_all(step["run"].as_view());
  if (one_at_a_time && command.view().front().name == "find") {
    command.append("batchSize", command.view().contains("singleBatch") ? Value() : 1);
  }
  bson::Document reply =
      database.send(command.view(), step.contains("db") ? step["db"].as_string() : "cases");
  if (!reply.view().contains("cursor")) {
    return reply;
  }
  try {
    bson::Builder documents;
    for (const bson::Document& document : database.drain(reply, one_at_a_time ? 1 : 0)) {
      documents.push(picked(document, step["pick"]));
    }
    return bson::document({{"docs", Value::array(documents.view())}, {"ok", 1.0}});
  } catch (const Error& error) {
    return bson::document({{"code", std::to_underlying(error.code())}, {"ok", 0.0}});
  }
}

void check_refusal(Value wanted, Value code) {
  REQUIRE(code.is_present());
  CHECK(code.as_integer() != std::to_underlying(Code::kInternalError));
  if (wanted.as_integer() != 0) {
    CHECK(code.as_integer() == wanted.as_integer());
  }
}

void check_step(View step, View reply) {
  const View expected = step["expect"].as_view();
  if (expected.contains("error")) {
    check_refusal(expected["error"], reply["code"]);
    return;
  }
  REQUIRE(reply["ok"].is_truthy());
  const View refusals = view_or_empty(reply["writeErrors"]);
  REQUIRE(refusals.count() == view_or_empty(expected["writeErrors"]).count());
  for (const auto& [name, value] : expected) {
    if (name == "writeErrors") {
      for (const auto& [position, pair] : value.as_view()) {
        CHECK(refusals[position].as_view()["index"].as_integer() ==
              pair.as_view().at(0).as_integer());
        check_refusal(pair.as_view().at(1), refusals[position].as_view()["code"]);
      }
    } else if (name == "docs" || name == "values") {
      const bool ordered = step["ordered"].is_truthy();
      CHECK(comparable_items(reply[name], ordered) == comparable_items(value, ordered));
    } else {
      CHECK(comparable(reply[name]) == comparable(value));
    }
  }
}

void set_up(TestDatabase& database, View scenario) {
  database.run("{'dropDatabase': 1}", "cases");
  for (const auto& [collection, documents] : view_or_empty(scenario["docs"])) {
    database.send(bson::document({{"insert", collection}, {"documents", documents}}).view(),
                  "cases");
  }
  for (const auto& [collection, indexes] : view_or_empty(scenario["indexes"])) {
    const bson::Document command =
        bson::document({{"createIndexes", collection}, {"indexes", indexes}});
    REQUIRE(database.send(command.view(), "cases")["ok"].is_truthy());
  }
}

void check_indexes(TestDatabase& database) {
  const bson::Document listing =
      database.run("{'listCollections': 1, 'filter': {'type': 'collection'}}", "cases");
  for (const bson::Document& collection : database.drain(listing)) {
    const bson::Document verdict =
        database.send(bson::document({{"validate", collection["name"]}}).view(), "cases");
    CAPTURE(show(verdict));
    CHECK(verdict["valid"].is_truthy());
  }
}

}  // namespace

TEST_CASE("answers are mongod's, however a query is executed") {
  const Mode mode = GENERATE(Mode::kDefault, Mode::kNoRewrites, Mode::kBatchOfOne, Mode::kOneThread,
                             Mode::kManyThreads, Mode::kSpilling);
  TestDatabase database(mode);
  const std::vector<std::string> lines = read_scenarios();
  REQUIRE_FALSE(lines.empty());
  for (const std::string& line : lines) {
    const bson::Document scenario = bson::from_json(line);
    CAPTURE(scenario["name"].as_string(), mode);
    set_up(database, scenario);
    for (const bson::Field item : scenario["steps"].as_view()) {
      const View step = item.value.as_view();
      const bson::Document reply =
          answer(database, step, mode == Mode::kBatchOfOne || mode == Mode::kManyThreads);
      CAPTURE(show(step["run"]), show(reply));
      check_step(step, reply);
    }
    check_indexes(database);
  }
}

}  // namespace sheaf::test
