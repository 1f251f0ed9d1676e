#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "bson/builder.h"
#include "bson/json.h"
#include "commands/connection.h"
#include "index/text/analyzer.h"
#include "support/catch.h"
#include "support/temporary_directory.h"

namespace sheaf::index {
namespace {

using Ids = std::vector<int64_t>;
using Scores = std::vector<std::pair<int64_t, double>>;

/// A collection with a text index on `title` and `body`.
class Searchable {
 public:
  explicit Searchable(std::string_view options)
      : engine_({.path = directory_ / "store", .ephemeral = true}), connection_(engine_) {
    run(fmt::format(
        R"({{"createIndexes":"c","indexes":[{{"key":{{"title":"text","body":"text"}},"name":"t",{}}}]}})",
        options));
  }

  bson::View run(std::string_view json) {
    const bson::View reply = connection_.run({.database = "test", .body = bson::from_json(json)});
    INFO(bson::to_json(reply));
    REQUIRE((reply["ok"].is_truthy() && !reply.contains("writeErrors")));
    return reply;
  }

  void put(int64_t id, std::string_view title, std::string_view body = "") {
    const bson::Document document = bson::document(
        {{"title", title}, {"body", body.empty() ? bson::Value() : body}, {"odd", id % 2 == 1}});
    run(fmt::format(R"({{"update":"c","updates":[{{"q":{{"_id":{}}},"u":{},"upsert":true}}]}})", id,
                    bson::to_json(document)));
  }

  /// Gives each of `titles` its position as `_id`.
  void put_all(std::initializer_list<std::string_view> titles) {
    int64_t id = 0;
    for (const std::string_view title : titles) {
      put(id++, title);
    }
  }

  /// `text_options` and `conditions` are JSON members that each start with a comma.
  Ids find(std::string_view search, std::string_view text_options = "",
           std::string_view conditions = "") {
    Ids ids;
    for (const bson::Field item : first_batch(fmt::format(
             R"({{"find":"c","filter":{{"$text":{{"$search":{}{}}}{}}},"sort":{{"_id":1}}}})",
             bson::to_json(search), text_options, conditions))) {
      ids.push_back(item.value.as_view()["_id"].as_integer());
    }
    return ids;
  }

  /// The best first.
  Scores rank(std::string_view search, std::string_view score, size_t limit = 0) {
    Scores scores;
    for (
        const bson::Field item : first_batch(fmt::format(
            R"({{"find":"c","filter":{{"$text":{{"$search":"{0}"}}}},"projection":{{"s":{{"$meta":"{1}"}}}},)"
            R"("sort":{{"s":{{"$meta":"{1}"}}}},"limit":{2},"batchSize":1000}})",
            search, score, limit))) {
      scores.emplace_back(item.value.as_view()["_id"].as_integer(),
                          item.value.as_view()["s"].to_double());
    }
    return scores;
  }

 private:
  bson::View first_batch(std::string_view json) {
    return run(json)["cursor"].as_view()["firstBatch"].as_view();
  }

  test::TemporaryDirectory directory_;
  commands::Engine engine_;
  commands::Connection connection_;
};

bool is_close(double left, double right) {
  return std::abs(left - right) < 1e-9 * std::abs(right);
}

using Terms = std::vector<std::string>;
/// The words of the title and of the body.
using Article = std::array<Terms, 2>;

/// BM25F as the literature has it, with k1 = 1.2 and b = 0.75, over every document in turn.
std::map<int64_t, double> reference_scores(const std::map<int64_t, Article>& articles,
                                           const std::set<std::string>& terms,
                                           std::array<double, 2> weights) {
  const auto total = static_cast<double>(articles.size());
  std::array<double, 2> average_lengths{};
  for (const auto& [id, article] : articles) {
    for (const size_t field : {0, 1}) {
      average_lengths[field] += static_cast<double>(article[field].size()) / total;
    }
  }
  std::map<int64_t, double> scores;
  for (const std::string& term : terms) {
    std::map<int64_t, double> frequencies;
    for (const auto& [id, article] : articles) {
      for (const size_t field : {0, 1}) {
        if (const auto count = static_cast<double>(std::ranges::count(article[field], term));
            count > 0) {
          frequencies[id] +=
              weights[field] * count /
              (0.25 + 0.75 * static_cast<double>(article[field].size()) / average_lengths[field]);
        }
      }
    }
    const auto having = static_cast<double>(frequencies.size());
    for (const auto& [id, frequency] : frequencies) {
      scores[id] += std::log(1 + (total - having + 0.5) / (having + 0.5)) * frequency * 2.2 /
                    (frequency + 1.2);
    }
  }
  return scores;
}

/// A few words are common and most are rare.
Terms random_words(std::mt19937& random, size_t most) {
  Terms words(1 + random() % most);
  for (std::string& word : words) {
    word = fmt::format("w{}", random() % (1 + random() % 60));
  }
  return words;
}

std::string joined(const auto& words) {
  std::string text;
  for (const std::string& word : words) {
    text.append(word).push_back(' ');
  }
  return text;
}

TEST_CASE("searchScore is BM25 with field weights, after any writes") {
  std::mt19937 random(GENERATE(1, 2));
  Searchable collection(R"("default_language":"none","weights":{"title":3})");
  std::map<int64_t, Article> articles;
  for (int write = 0; write < 300; ++write) {
    const auto id = static_cast<int64_t>(random() % 200);
    if (random() % 8 == 0) {
      articles.erase(id);
      collection.run(
          fmt::format(R"({{"delete":"c","deletes":[{{"q":{{"_id":{}}},"limit":1}}]}})", id));
      continue;
    }
    const Article& article = articles[id] = {random_words(random, 5),
                                             random_words(random, random() % 10 == 0 ? 900 : 40)};
    collection.put(id, joined(article[0]), joined(article[1]));
  }

  for (int query = 0; query < 20; ++query) {
    const Terms words = random_words(random, 4);
    CAPTURE(words);
    const std::map<int64_t, double> expected =
        reference_scores(articles, {words.begin(), words.end()}, {3, 1});
    const Scores ranked = collection.rank(joined(words), "searchScore");
    REQUIRE(ranked.size() == expected.size());
    CHECK(std::ranges::all_of(
        ranked, [&](const auto& hit) { return is_close(hit.second, expected.at(hit.first)); }));
    CHECK(std::ranges::is_sorted(ranked, std::greater(), &Scores::value_type::second));
    const Scores best = collection.rank(joined(words), "searchScore", 5);
    CHECK(std::ranges::equal(best, std::span(ranked).first(std::min<size_t>(5, ranked.size()))));
  }
}

TEST_CASE("textScore is what MongoDB gives") {
  Searchable collection(R"("weights":{"title":2})");
  collection.put(0, "coffee");
  collection.put(1, "Coffee and cake", "coffee, more coffee");
  collection.put(2, "Tea", "cakes baked with the best coffees");
  const Scores ranked = collection.rank("coffee cake", "textScore");
  const Scores expected{{1, 4.5}, {0, 2.0}, {2, 1.25}};
  CHECK(std::ranges::equal(ranked, expected, [](const auto& found, const auto& wanted) {
    return found.first == wanted.first && is_close(found.second, wanted.second);
  }));
}

TEST_CASE("words are stemmed and folded, and phrases and negations narrow them") {
  Searchable collection(R"("default_language":"english")");
  collection.put_all({"Running a café", "The cafe runs", "A coffee shop", "Shop for coffee"});
  CHECK(collection.find("RUN") == Ids{0, 1});
  CHECK(collection.find("the").empty());
  CHECK(collection.find("café") == Ids{0, 1});
  CHECK(collection.find("café", R"(,"$diacriticSensitive":true)") == Ids{0});
  CHECK(collection.find("Shop", R"(,"$caseSensitive":true)") == Ids{3});
  CHECK(collection.find("\"coffee shop\"") == Ids{2});
  CHECK(collection.find("coffee run -shops") == Ids{0, 1});
  CHECK(collection.find("coffee -\"coffee shop\"") == Ids{3});

  collection.run(R"({"createIndexes":"c","indexes":[{"key":{"odd":1},"name":"odd"}]})");
  CHECK(collection.find("coffee run", "", R"(,"odd":true)") == Ids{1, 3});
}

TEST_CASE("folding handles ASCII and other letters side by side") {
  const text::Language& english = *text::find_language("en");
  constexpr std::string_view kMixed = "ÉCOLE @AZ[`az{ – CAFE\u0301 Ωμέγα, THE END";
  CHECK(text::fold(kMixed, english) == "ecole @az[`az{ – cafe ωμεγα, the end");
  CHECK(text::fold(kMixed, english, {.letter_case = true}) ==
        "ECOLE @AZ[`az{ – CAFE Ωμεγα, THE END");
  CHECK(text::fold(kMixed, english, {.diacritics = true}) ==
        "école @az[`az{ – cafe\u0301 ωμέγα, the end");
}

TEST_CASE("$prefix finds a word at every stage of typing it") {
  constexpr std::string_view kPrefix = R"(,"$prefix":true)";
  Searchable collection(R"("default_language":"english")");
  collection.put_all({"Coffee", "A coffin", "Running happily", "Run", "Éclairs"});
  CHECK(collection.find("coff").empty());
  CHECK(collection.find("coff", kPrefix) == Ids{0, 1});
  CHECK(collection.find("coff ecl", kPrefix) == Ids{4});
  CHECK(collection.find("runni", kPrefix) == Ids{2});
  for (const std::string word : {"running", "happily"}) {
    for (size_t typed = 1; typed <= word.size(); ++typed) {
      CAPTURE(word, typed);
      CHECK(std::ranges::count(collection.find(word.substr(0, typed), kPrefix), 2) == 1);
    }
  }
}

TEST_CASE("Chinese, Japanese and Thai words are found inside running text") {
  Searchable collection(R"("default_language":"english")");
  collection.put_all({"我喜欢在北京看电影", "東京で美味しい寿司を食べました", "ฉันชอบกินอาหารไทยมาก",
                      "Watching电影tonight"});
  const auto [search, expected] = GENERATE(table<std::string, Ids>({
      {"北京", {0}},
      {"电影", {0, 3}},
      {"电影 -北京", {3}},
      {"watch", {3}},
      {"寿司", {1}},
      {"\"寿司を食べ\"", {1}},
      {"อาหาร", {2}},
      {"ชอบกิน", {2}},
  }));
  CAPTURE(search);
  CHECK(collection.find(search) == expected);
}

}  // namespace
}  // namespace sheaf::index
