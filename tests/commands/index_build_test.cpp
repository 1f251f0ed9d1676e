#include <future>

#include "support/catch.h"
#include "support/random.h"
#include "support/test_database.h"

namespace sheaf::test {

TEST_CASE("an index that is built during writes has them all") {
  TestDatabase database;
  database.fill("c", 20'000, [](int number) {
    return fmt::format("{{'_id': {0}, 'n': {0}, 's': 'w{0}'}}", number);
  });
  auto building = std::async(std::launch::async, [&] {
    TestClient(database.engine())
        .run(
            "{'createIndexes': 'c', 'indexes': [{'key': {'n': 1}, 'name': 'n', 'unique': true}, "
            "{'key': {'s': 'text'}, 'name': 's'}, {'key': {'n': 'minmax'}, 'name': 'blocks'}]}");
  });
  Random random(1);
  for (int step = 1; building.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
       ++step) {
    database.run(
        fmt::format("{{'update': 'c', 'updates': [{{'q': {{'_id': {}}}, 'u': {{'n': [{}], 's': "
                    "'new'}}, 'upsert': true}}]}}",
                    random.below(30'000), -step));
    database.run(fmt::format("{{'delete': 'c', 'deletes': [{{'q': {{'_id': {}}}, 'limit': 1}}]}}",
                             random.below(20'000)));
  }
  building.get();
  CHECK(database.run("{'validate': 'c'}")["valid"].is_truthy());
  CHECK(database.run("{'count': 'c', 'query': {'n': {'$lt': 0}}, 'hint': 'n'}")["n"].as_integer() ==
        database.run("{'count': 'c', 'query': {'s': 'new'}}")["n"].as_integer());
}

TEST_CASE("large inserts give an index the entries that a build would") {
  // With so many parts, one insert has more entries than are ever held back at once.
  constexpr std::string_view kSentence =
      "the quick brown fox jumps over a lazy dog, while five boxing wizards pack my old liquor "
      "jugs";
  const std::string_view options = GENERATE("", ", 'capped': true, 'size': 1e9, 'max': 2500");
  TestDatabase database;
  database.run(fmt::format("{{'create': 'c'{}}}", options));
  database.run(
      "{'createIndexes': 'c', 'indexes': [{'key': {'tags': 1}, 'name': 'tags'}, "
      "{'key': {'s': 'text'}, 'name': 'words'}, {'key': {'s': 'ngram'}, 'name': 'parts'}, "
      "{'key': {'long': -1}, 'name': 'long'}]}");
  for (int round = 0; round < 2; ++round) {
    database.fill("c", 2000, [&](int number) {
      return fmt::format("{{'tags': [0, {}, {}], 's': 'w{} {}', 'long': '{:x>600}'}}",
                         number % 7 + 1, -number, number, kSentence, number % 300);
    });
  }
  CHECK(database.run("{'validate': 'c'}")["valid"].is_truthy());
  CHECK(database.run("{'count': 'c', 'query': {'tags': 0}, 'hint': 'tags'}")["n"].as_integer() ==
        (options.empty() ? 4000 : 2500));
}

TEST_CASE("a build that fails leaves none of its indexes") {
  TestDatabase database;
  database.fill("c", 100,
                [](int number) { return fmt::format("{{'a': {}, 'b': {}}}", number, number / 2); });
  const int64_t size = database.run("{'collStats': 'c'}")["totalSize"].as_integer();
  CHECK(database.code_of("{'createIndexes': 'c', 'indexes': [{'key': {'a': 1}, 'name': 'a'}, "
                         "{'key': {'b': 1}, 'name': 'b', 'unique': true}]}") == 11000);
  CHECK(database.results("{'listIndexes': 'c'}") == "[{'v':2,'key':{'_id':1},'name':'_id_'}]");
  CHECK(database.run("{'collStats': 'c'}")["totalSize"].as_integer() == size);
}

}  // namespace sheaf::test
