// How much the indexes for substrings and blocks rule out, and what they refuse.

#include "index/indexed_collection.h"
#include "support/catch.h"

namespace sheaf::index {
namespace {

/// How many records the index leaves for `filter`; nothing if it offers nothing.
std::optional<size_t> candidates(IndexedCollection& collection, const std::string& filter) {
  const IndexedCollection::Search search = collection.search(bson::from_json(filter));
  return search.found.empty() ? std::nullopt : std::optional(search.found.front().size());
}

TEST_CASE("the literals of a regex narrow a search") {
  struct Row {
    const char* kind;
    const char* pattern;
    std::optional<size_t> candidates;
  };
  const Row row = GENERATE(values<Row>({
      {"ngram", "odfath", 1},
      {"ngram", "GODFATHER|gladiator", 2},
      {"ngram", "^the .*(father|mother)s?$", 1},
      {"ngram", "gr[ae]y", 1},
      {"ngram", "colou?r", 1},
      {"ngram", "\\Q(500)\\E", 1},
      {"ngram", "東京", 1},
      {"ngram", "БРАТ", 1},
      {"ngram", "absent", 0},
      {"ngram", "go", std::nullopt},
      {"ngram", "god|.", std::nullopt},
      {"ngram", "(?!god)", std::nullopt},
      {"ngrambloom", "adiat", 1},
      {"ngrambloom", "物語", 1},
      {"tokenbloom", "\\bthe\\b", 2},
      {"tokenbloom", "he color p", 1},
      {"tokenbloom", "\\b(grey|gladiator)\\b", 2},
      {"tokenbloom", "(^|\\s)брат(\\s|$)", 1},
      {"tokenbloom", "\\bgod\\b", 0},
      {"tokenbloom", "\\bgod", std::nullopt},
  }));
  CAPTURE(row.kind, row.pattern);
  IndexedCollection collection;
  collection.create_index(
      fmt::format(R"("key": {{"title": "{}"}}{})", row.kind,
                  row.kind == std::string("ngram") ? "" : R"(, "granularity": 1)"));
  collection.write([](catalog::Writer& writer) {
    for (const char* title : {"The Godfather", "Gladiator", "Grey Gardens", "The Color Purple",
                              "(500) Days of Summer", "東京物語", "Брат 2"}) {
      writer.insert(bson::document({{"_id", title}, {"title", title}}));
    }
  });
  const std::string filter =
      fmt::format(R"({{"title": {{"$regex": {}, "$options": "i"}}}})", bson::to_json(row.pattern));
  CHECK(candidates(collection, filter) == row.candidates);
}

bson::Document event(int64_t number, int64_t shift = 0) {
  return bson::document({{"_id", number},
                         {"at", number % 50 == 0 ? bson::Value() : bson::Value(number + shift)},
                         {"status", number == 777 ? "error" : "ok"},
                         {"trace", std::to_string(number * 7919)}});
}

/// Record ids equal the numbers of the events.
void insert_events(IndexedCollection& collection, int64_t count, int64_t per_write) {
  for (int64_t number = 1; number <= count;) {
    collection.write([&](catalog::Writer& writer) {
      for (int64_t left = per_write; left > 0; --left) {
        writer.insert(event(number++));
      }
    });
  }
}

TEST_CASE("a summary leaves only the blocks that may match") {
  const auto [key, filter] = GENERATE(table<std::string, std::string>({
      {R"({"at": "minmax"})", R"({"at": {"$gte": 710, "$lt": 790}})"},
      {R"({"at": "minmax"})", R"({"at": {"$gt": 1899}})"},
      {R"({"status": "set"})", R"({"status": "error"})"},
      {R"({"status": "set"})", R"({"status": {"$ne": "ok"}})"},
      {R"({"trace": "bloom"})", R"({"trace": {"$in": ["7919000", "absent"]}})"},
  }));
  CAPTURE(key, filter);
  IndexedCollection collection;
  collection.create_index(R"("granularity": 100, "key": )" + key);
  insert_events(collection, 1999, GENERATE(1, 1999));
  CHECK(candidates(collection, filter) == 100);
}

TEST_CASE("a Bloom filter keeps its false positive rate however its block was filled") {
  IndexedCollection collection;
  collection.create_index(
      R"("key": {"trace": "bloom"}, "granularity": 200, "falsePositiveRate": 0.01)");
  insert_events(collection, 2000, GENERATE(1, 2000));
  size_t read = 0;
  for (int probe = 0; probe < 500; ++probe) {
    read += *candidates(collection, fmt::format(R"({{"trace": "absent {}"}})", probe));
  }
  CHECK(read < 2000 * 500 / 50);
}

TEST_CASE("summaries forget what updates and deletes have taken away") {
  IndexedCollection collection;
  collection.create_index(R"("key": {"at": "minmax"}, "granularity": 100)");
  insert_events(collection, 999, 999);
  for (const int64_t shift : {5000, 6000}) {
    collection.write([&](catalog::Writer& writer) {
      for (uint64_t number = 1; number <= 999; ++number) {
        writer.replace({number}, event(static_cast<int64_t>(number), shift));
      }
    });
  }
  CHECK(candidates(collection, R"({"at": {"$lt": 5000}})") == 0);
  collection.write([](catalog::Writer& writer) {
    for (uint64_t number = 1; number <= 999; ++number) {
      writer.remove({number});
    }
  });
  CHECK(collection.summary_bytes() == 0);
}

TEST_CASE("options that a kind cannot honour are refused") {
  const std::string index = GENERATE(
      R"("key": {"a": "ngram", "b": 1})", R"("key": {"a": "ngram"}, "unique": true)",
      R"("key": {"a": "ngram"}, "granularity": 5)", R"("key": {"a": "minmax"}, "sparse": true)",
      R"("key": {"a": "minmax"}, "granularity": 0)",
      R"("key": {"a": "minmax"}, "granularity": 1.5)",
      R"("key": {"a": "minmax"}, "granularity": 1048577)",
      R"("key": {"a": "set"}, "maxValues": 4097)",
      R"("key": {"a": "bloom"}, "falsePositiveRate": 1)",
      R"("key": {"a": "bloom"}, "maxValues": 3)",
      R"("key": {"a": "tokenbloom"}, "collation": {"locale": "fr"})");
  CAPTURE(index);
  CHECK_THROWS_AS(IndexedCollection().create_index(index), Error);
}

}  // namespace
}  // namespace sheaf::index
