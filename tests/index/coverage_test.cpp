// Whatever an index offers must cover every match, under random documents, writes and filters.

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include "expr/regex.h"
#include "index/indexed_collection.h"
#include "support/catch.h"
#include "support/random.h"

namespace sheaf::index {
namespace {

using test::Random;
using Words = std::initializer_list<std::string>;

std::string random_scalar(Random& random) {
  static const std::string kLong = '"' + std::string(62, 'x');
  static const std::vector<std::string> kScalars = {"0",
                                                    "1",
                                                    "2",
                                                    "3",
                                                    "4",
                                                    "2.5",
                                                    "-1",
                                                    R"({"$numberLong": "2"})",
                                                    R"({"$numberDecimal": "2.6"})",
                                                    R"({"$numberDouble": "NaN"})",
                                                    "null",
                                                    "true",
                                                    R"("")",
                                                    R"("ab")",
                                                    R"("abc")",
                                                    R"("b")",
                                                    kLong + '"',
                                                    kLong + "a\"",
                                                    kLong + "aa\"",
                                                    kLong + "ab\"",
                                                    R"({"$date": "2020-01-01T00:00:00Z"})",
                                                    R"({"$minKey": 1})",
                                                    R"({"$maxKey": 1})"};
  return random.pick(kScalars);
}

std::string random_value(Random& random, int depth) {
  switch (depth > 0 ? random.below(8) : 7) {
    case 0:
    case 1:
      return fmt::format(R"({{"{}": {}}})", random.one_in(5) ? "c" : "b",
                         random_value(random, depth - 1));
    case 2:
      return random.one_in(3) ? "[]" : fmt::format("[{}]", random_value(random, depth - 1));
    case 3: {
      const std::string first = random_value(random, depth - 1);
      return fmt::format("[{}, {}]", first, random_value(random, depth - 1));
    }
    default:
      return random_scalar(random);
  }
}

std::string random_test(Random& random) {
  const std::string value = random_value(random, random.one_in(4) ? 1 : 0);
  switch (random.below(8)) {
    case 0:
      return fmt::format(R"("{}": [{}, {}])", random.one_in(3) ? "$nin" : "$in", value,
                         random_scalar(random));
    case 1:
      return random.pick(Words{R"("$exists": false)", R"("$exists": true)", R"("$type": "number")",
                               R"("$type": "null")", R"("$regex": "^ab")", R"("$size": 1)"});
    case 2:
      return fmt::format(R"("$not": {{"{}": {}}})", random.one_in(2) ? "$gt" : "$lte", value);
    default:
      return fmt::format(R"("{}": {})",
                         random.pick(Words{"$eq", "$eq", "$ne", "$lt", "$lte", "$gt", "$gte"}),
                         value);
  }
}

std::string random_condition(Random& random, std::string_view path) {
  const std::string test = random_test(random);
  switch (random.below(8)) {
    case 0:
      return fmt::format(R"({{"{}": {{"$elemMatch": {{{}}}}}}})", path, test);
    case 1:
      return fmt::format(R"({{"a": {{"$elemMatch": {{"b": {{{}}}}}}}}})", test);
    case 2:
    case 3:
    case 4: {
      const std::string other = random_condition(random, path);
      return fmt::format(R"({{"{}": [{{"{}": {{{}}}}}, {}]}})", random.one_in(3) ? "$or" : "$and",
                         path, test, other);
    }
    default:
      return fmt::format(R"({{"{}": {{{}}}}})", path, test);
  }
}

/// Inserts, replaces and removes, and builds the index halfway through.
void churn(Random& random, IndexedCollection& collection, const std::string& index,
           FunctionRef<std::string()> random_fields) {
  uint64_t next_id = 1;
  for (int round = 0; round < 12; ++round) {
    if (round == 5) {
      collection.create_index(index);
    }
    collection.write([&](catalog::Writer& writer) {
      for (uint64_t count = random.below(40); count > 0; --count) {
        const storage::RecordId id{random.one_in(2) ? next_id : 1 + random.below(next_id)};
        const bson::Document document =
            bson::from_json(fmt::format(R"({{"_id": {}, {}}})", id.value, random_fields()));
        if (id.value == next_id) {
          next_id = writer.insert(document).value + 1;
        } else if (writer.read(id)) {
          random.one_in(3) ? writer.remove(id) : writer.replace(id, document);
        }
      }
    });
  }
}

/// Returns how many offers have found less than `everything`, so that offering nothing fails too.
int check_coverage(IndexedCollection& collection, bson::View filter, size_t everything) {
  const IndexedCollection::Search search = collection.search(filter);
  int narrowed = 0;
  for (const Ids& found : search.found) {
    if (search.broke_promise || !std::ranges::includes(found, search.matches)) {
      CAPTURE(search.broke_promise, found, search.matches);
      FAIL(bson::to_json(filter));
    }
    narrowed += found.size() < everything;
  }
  return narrowed;
}

auto seeds() {
  return Catch::Generators::range<uint64_t>(0, test::rounds("SHEAF_INDEX_ROUNDS", 2));
}

TEST_CASE("indexes of values cover every match") {
  const std::string index = GENERATE(
      R"("key": {"PATH": 1})", R"("key": {"PATH": -1}, "sparse": true)", R"("key": {"$**": 1})",
      R"("key": {"PATH": "hashed"})", R"("key": {"PATH": "minmax"}, "granularity": 3)",
      R"("key": {"PATH": "set"}, "granularity": 4, "maxValues": 5)",
      R"("key": {"PATH": "bloom"}, "granularity": 4)");
  const std::string path = GENERATE("a", "a.b");
  const bool has_arrays = GENERATE(false, true);
  const uint64_t seed = GENERATE(seeds());
  CAPTURE(index, path, has_arrays, seed);
  if (has_arrays && index.contains("hashed")) {
    return;
  }
  Random random(seed);
  IndexedCollection collection;
  const size_t place = index.find("PATH");
  churn(random, collection,
        place == std::string::npos ? index : std::string(index).replace(place, 4, path), [&] {
          std::string value = random_value(random, 3);
          while (!has_arrays && value.contains('[')) {
            value = random_value(random, 3);
          }
          return (random.one_in(10) ? R"("z": )" : R"("a": )") + value;
        });
  const size_t everything = collection.search({}).matches.size();
  int narrowed = 0;
  for (int round = 0; round < 300; ++round) {
    narrowed +=
        check_coverage(collection, bson::from_json(random_condition(random, path)), everything);
  }
  CHECK(narrowed > 20);
}

const std::vector<std::string> kSyllables = {
    "ab", "abc", "Abc", "ca",  "sk",   "SK",   "\u017Fk", "c",   " ", " ", "-",
    "_",  "é",   "ÉTÉ", "été", "東京", "京都", "σας",     "ΣΑΣ", "1", "]", "#"};

std::string random_pattern(Random& random, int depth) {
  static const std::vector<std::string> kSyntax = {
      ".",   "^",   "$",        "\\b",   "\\b",     "\\B",   "\\s",     "\\W",         "\\w",
      "\\d", "?",   "*",        "+",     "+?",      "{0}",   "{1,2}",   "{0,1}",       "{,1}",
      "{",   "|",   "[ab]",     "[^a]",  "[]a]",    "[a-c]", "[\\]|]",  "[[:alpha:]]", "[東京]",
      "\\Q", "\\E", "\\Qab\\E", "\\x61", "\\x{e9}", "\\141", "\\1",     "\\pL",        "\\p{Lu}",
      "\\-", "\\ ", "\\n",      "\n",    "(?i)",    "(?x)",  "(?#a|b)", "\\K"};
  std::string pattern;
  for (uint64_t count = 1 + random.below(4); count > 0; --count) {
    if (depth > 0 && random.one_in(5)) {
      pattern += random.pick(Words{"(", "(", "(?:", "(?=", "(?!", "(?<n>", "(?i:", "(?>"});
      pattern += random_pattern(random, depth - 1);
      pattern += random.one_in(2) ? "|" + random_pattern(random, depth - 1) + ")" : ")";
    } else {
      pattern += random.pick(random.one_in(3) ? kSyntax : kSyllables);
    }
  }
  return random.one_in(6) ? "\\b" + pattern + "\\b" : pattern;
}

TEST_CASE("indexes of grams and words cover every match of a regex") {
  const std::string index =
      GENERATE(R"("key": {"a": "ngram"})", R"("key": {"a": "ngrambloom"}, "granularity": 2)",
               R"("key": {"a": "tokenbloom"}, "granularity": 2)");
  const uint64_t seed = GENERATE(seeds());
  CAPTURE(index, seed);
  Random random(seed);
  const auto random_text = [&] {
    std::string text;
    for (uint64_t count = random.below(9); count > 0; --count) {
      text += random.one_in(30) ? "\\n" : random.pick(kSyllables);
    }
    return '"' + text + '"';
  };
  IndexedCollection collection;
  churn(random, collection, index, [&] {
    const std::string text = random_text();
    return R"("a": )" +
           random.pick(Words{text, text, text, text, text, "[1, " + text + R"(, "abc"])", "null",
                             R"({"$regularExpression": {"pattern": "abc", "options": ""}})"});
  });
  const size_t everything = collection.search({}).matches.size();
  int narrowed = 0;
  for (int round = 0; round < 3000; ++round) {
    Arena arena;
    const std::string pattern = random_pattern(random, 2);
    const std::string options = random.pick(Words{"", "", "i", "i", "m", "x"});
    if (test::code_thrown_by([&] { expr::Regex(pattern, options); })) {
      continue;
    }
    const bson::Value regex = bson::Value::regex({pattern, options}, arena);
    const bson::Document text = bson::from_json(R"({"text": )" + random_text() + "}");
    const bson::Document either =
        bson::document({{"$in", bson::array_of(std::array{regex, text["text"]}, arena)}});
    narrowed += check_coverage(
        collection, bson::document({{"a", random.one_in(8) ? either : regex}}), everything);
  }
  CHECK(narrowed > 200);
}

TEST_CASE("folding joins every pair of letters that a regex takes for the same") {
  const auto utf8 = [](UChar32 point) {
    std::string text;
    return icu::UnicodeString(point).toUTF8String(text);
  };
  for (UChar32 point = 0; point < 0x20000; ++point) {
    for (const UChar32 other : {u_toupper(point), u_tolower(point), u_totitle(point)}) {
      if (u_foldCase(point, 0) != u_foldCase(other, 0)) {
        CAPTURE(point, other);
        CHECK(!expr::Regex(utf8(point), "i").matches(utf8(other)));
      }
    }
  }
}

}  // namespace
}  // namespace sheaf::index
