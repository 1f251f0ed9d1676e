#include <set>

#include "support/catch.h"
#include "support/test_database.h"

namespace sheaf::test {
namespace {

using Catch::Matchers::StartsWith;

constexpr int kDocuments = 20'000;

/// `year` rises with the record id, `kind` is 0 in nine of ten, and `x` and `y` are independent.
struct Skewed : TestDatabase {
  explicit Skewed(Mode mode = Mode::kDefault) : TestDatabase(mode) {
    fill("c", kDocuments, [](int number) {
      return fmt::format(
          "{{'_id': {}, 'year': {}, 'kind': {}, 'x': {}, 'y': {}, 'name': 'n{}', 'place': "
          "{{'state': {}}}}}",
          number, 1900 + number / 200, number % 10 == 0 ? number % 997 : 0, number % 23,
          number % 19, number * 7919 % kDocuments, number % 50);
    });
  }

  void index(std::string_view key, std::string_view more = "") {
    run(fmt::format("{{'createIndexes': 'c', 'indexes': [{{'key': {}, 'name': 'i{}'{}}}]}}", key,
                    ++indexes, more));
  }

  bson::Document explain(std::string_view command, std::string_view verbosity = "executionStats") {
    return run(fmt::format("{{'explain': {{{}}}, 'verbosity': '{}'}}", command, verbosity));
  }

  /// The winning plan, from the top: "FETCH IXSCAN i1".
  std::string plan(std::string_view command) {
    return outline(at(explain(command), "queryPlanner.winningPlan").as_view());
  }
  std::string find(std::string_view rest) {
    return plan(fmt::format("'find': 'c', 'filter': {}", rest));
  }

  std::string reason(std::string_view filter, std::string_view name) {
    const bson::Document reply = explain(fmt::format("'find': 'c', 'filter': {}", filter));
    for (const bson::Field item : at(reply, "queryPlanner.unusedIndexes").as_view()) {
      if (item.value.as_view()["name"].as_string() == name) {
        return std::string(item.value.as_view()["reason"].as_string());
      }
    }
    return "used";
  }

  static std::string outline(bson::View stage) {
    std::string text(stage["stage"].as_string());
    if (stage.contains("inputStage")) {
      return text + " " + outline(stage["inputStage"].as_view());
    }
    if (stage.contains("inputStages")) {
      for (const bson::Field branch : stage["inputStages"].as_view()) {
        text += " (" + outline(branch.value.as_view()) + ")";
      }
    }
    return stage.contains("indexName") ? text + " " + std::string(stage["indexName"].as_string())
                                       : text;
  }

  int indexes = 0;
};

int64_t figure(bson::View reply, std::string_view name) {
  return at(reply, fmt::format("executionStats.{}", name)).as_integer();
}

}  // namespace

TEST_CASE_METHOD(Skewed, "each value gets the plan that suits its own selectivity") {
  index("{'kind': 1}");
  CHECK(find("{'kind': 10}") == "FETCH IXSCAN i1");
  CHECK(find("{'kind': 0}") == "COLLSCAN");
  CHECK_THAT(reason("{'kind': 0}", "i1"), StartsWith("selects 90% of the documents"));

  run("{'update': 'c', 'updates': [{'q': {'kind': 0}, 'u': {'$set': {'kind': 10}}, 'multi': "
      "true}]}");
  CHECK(find("{'kind': 10}") == "COLLSCAN");
  CHECK(find("{'kind': 0}") == "FETCH IXSCAN i1");
}

TEST_CASE_METHOD(Skewed, "a sort with a limit weighs the sort's index against the filter's") {
  index("{'year': 1}");
  index("{'name': 1}");
  index("{'kind': 1}");
  CHECK(find("{'kind': 0}, 'sort': {'name': 1}, 'limit': 10") == "LIMIT FETCH IXSCAN i2");
  CHECK(find("{'kind': 10}, 'sort': {'name': 1}, 'limit': 10") == "SORT FETCH IXSCAN i3");
  // The matches lie at the far end of the order, where a walk of `_id` would come last.
  CHECK(find("{'year': {'$gte': 1994}}, 'sort': {'_id': 1}, 'limit': 10") ==
        "SORT FETCH IXSCAN i1");
  CHECK(find("{'year': {'$gte': 1994}}, 'sort': {'_id': -1}, 'limit': 10") ==
        "LIMIT FETCH IXSCAN _id_");
}

TEST_CASE_METHOD(Skewed, "indexes combine, cover and count") {
  index("{'x': 1}");
  index("{'y': 1}");
  index("{'year': 1, 'name': 1}");
  CHECK_THAT(find("{'x': 1, 'y': 2}"), StartsWith("FETCH AND_HASH (IXSCAN"));
  CHECK(find("{'$or': [{'x': 1, 'kind': 7}, {'_id': 5}]}") ==
        "FETCH OR (FETCH IXSCAN i1) (IXSCAN _id_)");
  CHECK(find("{'$or': [{'x': 1}, {'kind': 5}]}") == "COLLSCAN");
  CHECK(find("{'year': 1950}, 'projection': {'_id': 0, 'name': 1}") ==
        "PROJECTION_COVERED IXSCAN i3");
  CHECK(plan("'distinct': 'c', 'key': 'year'") == "DISTINCT DISTINCT_SCAN i3");

  const bson::Document counted = explain("'count': 'c', 'query': {'x': {'$lt': 20}}");
  CHECK(figure(counted, "totalDocsExamined") == 0);
  CHECK(figure(counted, "totalKeysExamined") < 25);
}

TEST_CASE_METHOD(Skewed, "every index that is passed over has its reason") {
  index("{'year': 1, 'name': 1}");
  index("{'place': 1}");
  index("{'x': 1}", ", 'hidden': true");
  index("{'y': 1}", ", 'partialFilterExpression': {'kind': 3}");
  CHECK(reason("{'name': 'n1'}", "i1") == "`name` is not a prefix of `{year, name}`");
  CHECK(reason("{'place.state': 1}", "i2") == "the index is on `place`, not `place.state`");
  CHECK(reason("{'x': 1}", "i3") == "it is hidden");
  CHECK(reason("{'y': 1}", "i4") == "it is partial, and the query does not imply its filter");
  CHECK(reason("{'y': 1, 'kind': 3}", "i4") == "used");
  CHECK(reason("{'_id': 1, 'year': 1900}", "i1") ==
        "the unique index _id_ finds at most one document");
}

TEST_CASE_METHOD(Skewed, "explain counts the run, and runs the rivals only on request") {
  index("{'year': 1}");
  const bson::Document all =
      explain("'find': 'c', 'filter': {'year': 1950, 'x': 3}", "allPlansExecution");
  CHECK(figure(all, "nReturned") == 9);
  CHECK(figure(all, "totalDocsExamined") == 200);
  CHECK(figure(all, "executionStages.inputStage.keysExamined") == 200);
  CHECK(figure(all, "allPlansExecution.1.totalDocsExamined") == kDocuments);
  CHECK(figure(all, "allPlansExecution.1.nReturned") == 9);
  CHECK(at(all, "queryPlanner.winningPlan.costEstimate").to_double() <
        at(all, "queryPlanner.rejectedPlans.0.costEstimate").to_double());
  CHECK(show(at(all, "queryPlanner.winningPlan.inputStage.indexBounds")) ==
        "{'year':['[1950, 1950]']}");

  CHECK(figure(explain("'find': 'c', 'filter': {'x': 3}, 'limit': 2"), "totalDocsExamined") == 27);
  CHECK_FALSE(explain("'find': 'c'", "queryPlanner").view().contains("executionStats"));
}

TEST_CASE_METHOD(Skewed, "an explained write says what it would do, and does not") {
  const bson::Document update = explain(
      "'update': 'c', 'updates': [{'q': {'year': 1900}, 'u': {'$set': {'kind': 0}}, 'multi': "
      "true}]");
  CHECK(figure(update, "executionStages.nMatched") == 200);
  CHECK(figure(update, "executionStages.nWouldModify") == 19);
  CHECK(figure(explain("'delete': 'c', 'deletes': [{'q': {}, 'limit': 0}]"),
               "executionStages.nWouldDelete") == kDocuments);
  CHECK(plan("'findAndModify': 'c', 'query': {'_id': 1}, 'remove': true") ==
        "DELETE LIMIT FETCH IXSCAN _id_");
  CHECK(run("{'count': 'c', 'query': {'year': 1900, 'kind': {'$gt': 0}}}")["n"].as_integer() == 19);
}

TEST_CASE_METHOD(Skewed, "rewrites bring filters and limits to the source") {
  index("{'year': 1}");
  const bson::Document reply = explain(
      "'aggregate': 'c', 'cursor': {}, 'pipeline': [{'$set': {'z': 1}}, {'$sort': {'name': 1}}, "
      "{'$match': {'year': 1950}}, {'$match': {'z': 1}}]");
  CHECK(outline(at(reply, "stages.0.$cursor.queryPlanner.winningPlan").as_view()) ==
        "FETCH IXSCAN i1");
  CHECK(show(at(reply, "stages.2.$match")) == "{'z':{'$eq':1}}");
  CHECK(plan("'aggregate': 'c', 'cursor': {}, 'pipeline': [{'$sort': {'x': 1}}, {'$project': {'x': "
             "1}}, {'$limit': 3}]") == "PROJECTION_SIMPLE SORT COLLSCAN");
}

TEST_CASE("a sort or a group that passes its budget spills, unless that is forbidden") {
  TestDatabase database(Mode::kSpilling);
  database.fill("c", 200, [](int number) { return fmt::format("{{'n': {}}}", number); });
  const std::string_view stage = GENERATE("{'$sort': {'n': -1}}", "{'$group': {'_id': '$n'}}");
  const std::string command =
      fmt::format("'aggregate': 'c', 'cursor': {{}}, 'pipeline': [{}]", stage);
  CHECK(show(database.run("{'explain': {" + command + "}}")).contains("'usedDisk':true"));
  CHECK(database.code_of("{" + command + ", 'allowDiskUse': false}") == 292);
}

TEST_CASE_METHOD(Skewed, "notablescan refuses a filter without an index, and names one") {
  run("{'setParameter': 1, 'notablescan': true}", "admin");
  const bson::Document refusal =
      send("{'find': 'c', 'filter': {'year': {'$gt': 1990}, 'x': 1}, 'sort': {'name': -1}}");
  CHECK(refusal["code"].as_integer() == 291);
  CHECK(refusal["errmsg"].as_string().ends_with("createIndex({ x: 1, name: -1, year: 1 }) would"));
  CHECK(code_of("{'find': 'c'}") == 0);
  index("{'kind': 1}");
  CHECK(find("{'kind': 0}") == "FETCH IXSCAN i1");
}

TEST_CASE_METHOD(Skewed, "the advisor suggests what would help the recorded queries, and no more") {
  run("{'find': 'c', 'filter': {'kind': 0}}");
  run("{'find': 'c', 'filter': {'_id': 4, 'x': 4}}");
  run("{'aggregate': 'c', 'cursor': {}, 'pipeline': [{'$group': {'_id': '$x'}}]}");
  CHECK(show(run("{'suggestIndexes': 'c'}")["suggestions"]) == "[]");

  run("{'find': 'c', 'filter': {'year': {'$gt': 1920}, 'x': 1}, 'sort': {'name': 1}, 'limit': 5}");
  run("{'delete': 'c', 'deletes': [{'q': {'place.state': 51}, 'limit': 0}]}");
  const bson::Document advice = run("{'suggestIndexes': 'c'}");
  std::set<std::string> keys;
  for (const bson::Field suggestion : advice["suggestions"].as_view()) {
    keys.insert(show(suggestion.value.as_view()["key"]));
    CHECK(suggestion.value.as_view()["speedup"].to_double() > 10);
  }
  CHECK(keys == std::set<std::string>{"{'x':1,'name':1,'year':1}", "{'place.state':1}"});

  index("{'x': 1, 'name': 1, 'year': 1}");
  index("{'place.state': 1}");
  CHECK(show(run("{'suggestIndexes': 'c'}")["suggestions"]) == "[]");
}

TEST_CASE_METHOD(Skewed,
                 "the advisor serves an $or, a join and a substring, and notices a typing error") {
  const auto advice = [&](std::string_view query) {
    const bson::Document reply =
        run(fmt::format("{{'suggestIndexes': 'c', 'query': {{{}}}}}", query));
    std::string text;
    for (const bson::Field item : reply["suggestions"].as_view()) {
      text += show(item.value.as_view()["ns"]) + show(item.value.as_view()["key"]);
    }
    return text.empty() ? show(reply["warnings"]) : text;
  };
  const std::string_view either =
      "'find': 'c', 'filter': {'$or': [{'year': 1950}, {'name': 'n7'}]}";
  CHECK(advice(either) == "'test.c'{'year':1}'test.c'{'name':1}");
  CHECK(advice("'find': 'c', 'filter': {'name': {'$regex': '1234'}}") ==
        "'test.c'{'name':'ngram'}");
  CHECK(advice("'find': 'c', 'filter': {'yeer': 1950}") ==
        "[{'name':'yeer','reason':'no document has `yeer`'}]");
  fill("d", kDocuments, [](int number) { return fmt::format("{{'of': {}}}", number); });
  CHECK(advice("'aggregate': 'c', 'cursor': {}, 'pipeline': [{'$limit': 5}, {'$lookup': "
               "{'from': 'd', 'localField': 'x', 'foreignField': 'of', 'as': 'd'}}]") ==
        "'test.d'{'of':1}");
  index("{'year': 1}");
  CHECK(advice(either) == "'test.c'{'name':1}");
  CHECK(reason("{'$or': [{'year': 1950}, {'name': 'n7'}]}", "i1") ==
        "it serves a branch of the $or, but another branch has no index");
}

TEST_CASE(
    "the advisor offers to skip blocks in place of a large index, where that does nearly as well") {
  TestDatabase database;
  database.fill("log", 60'000, [](int number) {
    return fmt::format("{{'at': {}, 'trace': 't{}'}}", number, number * 7919 % 60'000);
  });
  const auto last_key = [&](std::string_view filter) {
    const bson::Document reply = database.run(fmt::format(
        "{{'suggestIndexes': 'log', 'query': {{'find': 'log', 'filter': {}}}}}", filter));
    const bson::View suggestions = reply["suggestions"].as_view();
    return show(suggestions.at(suggestions.count() - 1).as_view()["key"]);
  };
  CHECK(last_key("{'at': {'$gte': 5000, '$lt': 5100}}") == "{'at':'minmax'}");
  CHECK(last_key("{'trace': 't55'}") == "{'trace':'bloom'}");
  CHECK(last_key("{'trace': {'$gte': 't55', '$lt': 't551'}}") == "{'trace':1}");
}

TEST_CASE_METHOD(Skewed, "the walks for an $in are merged in order, across batches too") {
  index("{'x': 1, 'name': 1}");
  const std::string query = fmt::format(
      "'find': 'c', 'filter': {{'x': {{'$in': [1, 5, 9]}}}}, 'sort': {{'name': {}}}, 'limit': 30, "
      "'batchSize': 7",
      GENERATE(1, -1));
  CHECK(plan(query) == "LIMIT FETCH IXSCAN i1");
  CHECK(figure(explain(query), "totalDocsExamined") == 30);
  CHECK(results("{" + query + "}") == results("{" + query + ", 'hint': {'$natural': 1}}"));
}

TEST_CASE_METHOD(Skewed, "explain counts the blocks and the joined documents that a run has read") {
  index("{'year': 'minmax'}");
  const auto blocks = [&](std::string_view rest) {
    const bson::Document reply =
        explain(fmt::format("'find': 'c', 'filter': {{'year': {{'$lt': 1950}}}}{}", rest));
    return figure(reply, rest.empty() ? "executionStages.blocksRead"
                                      : "executionStages.inputStage.blocksRead");
  };
  CHECK(blocks("") == 10);
  CHECK(blocks(", 'limit': 1") == 1);
  const bson::Document joined = explain(
      "'aggregate': 'c', 'cursor': {}, 'pipeline': [{'$limit': 5}, "
      "{'$lookup': {'from': 'c', 'localField': 'name', 'foreignField': 'name', 'as': 'same'}}]");
  CHECK(at(joined, "stages.1.docsExamined").as_integer() >= kDocuments);
}

TEST_CASE_METHOD(Skewed, "the advisor names indexes that earn nothing") {
  index("{'x': 1}");
  index("{'x': -1, 'y': 1}");
  index("{'yaer': 1}");
  index("{'year': 1}", ", 'expireAfterSeconds': 5");
  index("{'name': 1}");
  run("{'find': 'c', 'filter': {'x': 1, 'y': 1}}");
  CHECK(show(run("{'suggestIndexes': 'c'}")["warnings"]) ==
        "[{'name':'i1','reason':'it is a prefix of i2, which can serve its queries'},"
        "{'name':'i3','reason':'no document has `yaer`'},"
        "{'name':'i4','reason':'`year` holds no dates, so nothing will expire'},"
        "{'name':'i5','reason':'no recorded query has used it'}]");
}

}  // namespace sheaf::test
