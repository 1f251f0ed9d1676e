#include <utility>

#include "bson/json.h"
#include "expr/expression.h"
#include "expr/update.h"
#include "support/catch.h"

namespace sheaf::expr {
namespace {

/// The code of the error that `work` throws, or 0.
int refusal_of(FunctionRef<void(const Scope&, Context&)> work) {
  Arena arena;
  Context context{&arena};
  try {
    work({.arena = &arena}, context);
  } catch (const Error& error) {
    return std::to_underlying(error.code());
  }
  return 0;
}

int refusal_of_expression(std::string_view json) {
  const bson::Document specification = bson::from_json(json);
  return refusal_of([&](const Scope& scope, Context& context) {
    parse_expression(specification, scope)->evaluate({}, context);
  });
}

/// `step` applied to `start` a hundred thousand times.
std::string repeated(std::string_view start, std::string_view step) {
  return fmt::format(
      R"({{"$reduce": {{"input": {{"$range": [0, 100000]}}, "initialValue": {}, "in": {}}}}})",
      start, step);
}

TEST_CASE("an expression cannot build a value without bound") {
  CHECK(refusal_of_expression(R"({"$range": [0, 2000000000]})") == 146);
  CHECK(refusal_of_expression(repeated(R"("x")", R"({"$concat": ["$$value", "$$value"]})")) == 146);
  CHECK(refusal_of_expression(repeated(
            R"("xx")",
            R"({"$replaceAll": {"input": "$$value", "find": "x", "replacement": "$$value"}})")) ==
        146);
  CHECK(refusal_of_expression(repeated(R"("x")", R"(["$$value", "$$value"])")) == 10334);
  CHECK(refusal_of_expression(repeated("1", R"(["$$value"])")) == 15);
}

TEST_CASE("a long loop keeps only its latest value") {
  const bson::Document loop = bson::from_json(
      repeated(R"("")", R"({"$substrBytes": [{"$concat": ["x", "$$value"]}, 0, 1000]})"));
  Arena arena;
  Context context{&arena};
  const bson::Value result = parse_expression(loop, {.arena = &arena})->evaluate({}, context);
  CHECK(result.as_string() == std::string(1000, 'x'));
  CHECK(arena.size() < 4'000'000);
}

TEST_CASE("a regular expression that backtracks without end is refused, and does not just miss") {
  const std::string text = std::string(60, 'a') + '!';
  CHECK(refusal_of_expression(
            fmt::format(R"({{"$regexMatch": {{"input": "{}", "regex": "^(a+)+$"}}}})", text)) != 0);
}

TEST_CASE("an update cannot pad an array without bound") {
  const bson::Document change = bson::from_json(R"({"$set": {"a.2000000000": 1}})");
  CHECK(refusal_of([&](const Scope& scope, Context& context) {
          bson::Builder result;
          parse_update(change, all_of({}), {}, scope)
              ->apply(bson::from_json(R"({"a": []})"), context, result);
        }) == 34);
}

TEST_CASE("a filter cannot be nested without bound") {
  std::string json = R"({"$gt": 1})";
  for (int depth = 0; depth <= limits::kFilterDepth; ++depth) {
    json = fmt::format(R"({{"$not": {}}})", json);
  }
  const bson::Document filter = bson::from_json(fmt::format(R"({{"a": {}}})", json));
  CHECK(refusal_of(
            [&](const Scope& scope, Context& /*context*/) { parse_filter(filter, scope); }) == 2);
}

}  // namespace
}  // namespace sheaf::expr
