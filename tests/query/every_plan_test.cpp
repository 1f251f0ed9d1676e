#include <algorithm>

#include "bson/key.h"
#include "commands/engine_state.h"
#include "query/stages/distinct.h"
#include "support/catch.h"
#include "support/random.h"
#include "support/test_database.h"

namespace sheaf::test {
namespace {

constexpr std::string_view kPaths[] = {"a", "b", "c", "d.x", "d.y", "d", "a.0", "s"};
constexpr std::string_view kScalars[] = {"0",
                                         "1",
                                         "2",
                                         "3",
                                         "1.0",
                                         "2.5",
                                         "{'$numberLong': '2'}",
                                         "{'$numberDecimal': '3'}",
                                         "null",
                                         "true",
                                         "'a'",
                                         "'B'",
                                         "'abc de'",
                                         "''",
                                         "{'$date': {'$numberLong': '5'}}",
                                         "{'$numberDouble': 'NaN'}"};
constexpr std::string_view kPhrases[] = {"red fox",  "Red wolf", "grey fox den",
                                         "foxglove", "dens",     "ox"};
constexpr std::string_view kPatterns[] = {"^a",         "^red",   "fox", "\\\\bden\\\\b",
                                          "wolf|glove", "^Red w", "b"};
constexpr std::string_view kIndexes[] = {"{'a': 1}",
                                         "{'b': -1}",
                                         "{'c': 1}",
                                         "{'s': 1}",
                                         "{'d': 1}",
                                         "{'d.x': 1}",
                                         "{'c': 1, 'a': -1}",
                                         "{'c': -1, 'b': 1, 's': 1}",
                                         "{'d.x': 1, 'd.y': 1}",
                                         "{'s': 1, 'c': 1}",
                                         "{'b': 1}, 'sparse': true",
                                         "{'a': -1}, 'partialFilterExpression': {'c': {'$gte': 2}}",
                                         "{'s': -1}, 'collation': {'locale': 'en', 'strength': 2}",
                                         "{'c': 'hashed'}",
                                         "{'$**': 1}",
                                         "{'d.$**': 1}",
                                         "{'c': 1, 'd.$**': 1}",
                                         "{'s': 'ngram'}",
                                         "{'c': 'minmax'}, 'granularity': 8",
                                         "{'a': 'set'}, 'granularity': 4",
                                         "{'b': 'bloom'}, 'granularity': 4",
                                         "{'s': 'tokenbloom'}, 'granularity': 4",
                                         "{'s': 'ngrambloom'}, 'granularity': 4"};

/// Draws documents and queries from so few values that they often meet.
class Inventor {
 public:
  explicit Inventor(uint64_t seed) : random_(seed), has_arrays_(seed % 3 != 0) {}

  Random& random() { return random_; }

  std::string value(int depth = 0) {
    if (depth > 1 || !random_.one_in(4)) {
      return std::string(random_.pick(kScalars));
    }
    if (!has_arrays_ || random_.one_in(3)) {
      return subdocument(depth + 1);
    }
    return fmt::format("[{}]", list(random_.below(4), [&] { return value(depth + 1); }));
  }

  /// `c` and `s` are never arrays, so that no compound index refuses a document.
  std::string document() {
    std::string fields = fmt::format(
        "'c': {}", random_.one_in(8) ? random_.pick(kScalars) : std::to_string(random_.below(6)));
    const auto maybe = [&](std::string_view name, const std::string& content) {
      fields += random_.one_in(5) ? "" : fmt::format(", '{}': {}", name, content);
    };
    maybe("a", value());
    maybe("b", value());
    maybe("s", fmt::format("'{}'", random_.pick(kPhrases)));
    maybe("d", has_arrays_ && random_.one_in(3)
                   ? fmt::format("[{}]", list(2, [&] { return subdocument(2); }))
                   : subdocument(2));
    return "{" + fields + "}";
  }

  std::string filter(int depth = 0) {
    if (depth < 2 && random_.one_in(3)) {
      constexpr std::string_view kConnectives[] = {"$and", "$and", "$or", "$or", "$nor"};
      return fmt::format("{{'{}': [{}]}}", random_.pick(kConnectives),
                         list(2 + random_.below(2), [&] { return filter(depth + 1); }));
    }
    if (random_.one_in(10)) {
      return fmt::format("{{'d': {{'$elemMatch': {{'x': {}, 'y': {}}}}}}}", condition(),
                         condition());
    }
    if (random_.one_in(8)) {
      return fmt::format("{{'s': {{'$regex': '{}', '$options': '{}'}}}}", random_.pick(kPatterns),
                         random_.one_in(3) ? "i" : "");
    }
    return fmt::format("{{'{}': {}}}", random_.pick(kPaths), condition());
  }

  std::string order() {
    constexpr std::string_view kOrders[] = {"{'a': 1}",          "{'a': -1}",  "{'b': 1}",
                                            "{'c': -1, 'a': 1}", "{'c': 1}",   "{'s': 1, 'c': 1}",
                                            "{'d.x': 1}",        "{'_id': -1}"};
    return std::string(random_.pick(kOrders));
  }

 private:
  std::string subdocument(int depth) {
    std::string first = value(depth);
    return random_.one_in(4) ? fmt::format("{{'x': {}}}", first)
                             : fmt::format("{{'x': {}, 'y': {}}}", first, value(depth));
  }

  template <typename Make>
  std::string list(size_t count, Make make) {
    std::string items;
    while (count-- > 0) {
      items.append(make()).append(count > 0 ? ", " : "");
    }
    return items;
  }

  std::string comparison() {
    constexpr std::string_view kOperators[] = {"$eq", "$eq", "$gt", "$gte", "$lt", "$lte", "$ne"};
    const std::string_view name = random_.pick(kOperators);
    return fmt::format("'{}': {}", name, value());
  }

  std::string condition() {
    const std::string values = list(1 + random_.below(3), [&] { return value(); });
    const std::string choices[] = {
        comparison(),
        comparison(),
        comparison(),
        fmt::format("'$gte': {}, '$lt': 3", random_.below(3)),
        fmt::format("'$in': [{}]", values),
        fmt::format("'{}': [{}]", random_.one_in(2) ? "$nin" : "$all", values),
        fmt::format("'$exists': {}", random_.one_in(2)),
        fmt::format("'$type': '{}'", random_.one_in(2)   ? "number"
                                     : random_.one_in(2) ? "int"
                                                         : "array"),
        fmt::format("'$not': {{{}}}", comparison()),
        fmt::format("'$elemMatch': {{'$gte': {}, '$lte': 2}}", random_.below(3)),
    };
    return "{" + random_.pick(choices) + "}";
  }

  Random random_;
  bool has_arrays_;
};

void write_at_random(TestDatabase& database, Inventor& invent) {
  const std::string selection = fmt::format("{{'c': {}, 's': '{}'}}", invent.random().below(6),
                                            invent.random().pick(kPhrases));
  database.fill("c", 5, [&](int /*number*/) { return invent.document(); });
  database.run(fmt::format("{{'update': 'c', 'updates': [{{'q': {}, 'u': {}}}]}}", invent.filter(),
                           invent.document()));
  database.run(
      fmt::format("{{'update': 'c', 'updates': [{{'q': {}, 'u': {{'$set': {{'a': {}}}, '$unset': "
                  "{{'b': 1}}}}, 'multi': true}}]}}",
                  selection, invent.value()));
  database.run(
      fmt::format("{{'delete': 'c', 'deletes': [{{'q': {}, 'limit': 1}}]}}", invent.filter()));
}

/// A pipeline, and what of its results every plan has to agree on.
struct Question {
  std::string stages;
  std::string distinct_path;
  bool is_ordered = false;
  /// Rows that tie may differ from plan to plan, so only their sort keys compare.
  std::string keyed_by;
};

Question invent_question(Inventor& invent) {
  const std::string match =
      fmt::format("{{'$match': {}}}", invent.random().one_in(12) ? "{}" : invent.filter());
  const std::string order = invent.order();
  const std::string path(invent.random().pick(std::span(kPaths).first(4)));
  const Question choices[] = {
      {match},
      {match},
      {fmt::format("{}, {{'$project': {{'_id': 0, '{}': 1}}}}", match, path)},
      {match + ", {'$count': 'n'}"},
      {match, path},
      {fmt::format("{}, {{'$sort': {}}}", match, order), "", true, order},
      {fmt::format("{}, {{'$sort': {}}}, {{'$skip': 1}}, {{'$limit': 5}}", match, order), "", true,
       order},
  };
  return invent.random().pick(choices);
}

class Examiner {
 public:
  explicit Examiner(TestDatabase& database) : engine_(database.engine().state()) {}

  /// Returns how many plans it has compared with the scan.
  size_t check(const Question& question, bson::View collation) {
    CAPTURE(question.stages, question.distinct_path, show(collation));
    const storage::Transaction snapshot = engine_.store.read();
    query::Execution execution(engine_.catalog, snapshot, interrupt_);
    execution.tuning = engine_.tuning;
    Arena arena;
    const bson::Document text =
        parse_json("{'stages': [" + question.stages + "], 'scan': {'$natural': 1}}");
    query::Query query(execution, {"test", "c"}, arena, collation);
    query.add_stages(text["stages"].as_view());
    if (!question.distinct_path.empty()) {
      query.stages.push_back(std::make_shared<query::DistinctStage>(question.distinct_path,
                                                                    query.parsing.scope.collator));
    }
    query::Choice choice = query::choose_plan(query, query::Detail::kRivals);
    choice.rejected.push_back(choice.plan);
    query.hints.index = text["scan"];
    const std::vector<std::string> expected =
        answer(query, query::choose_plan(query).plan, question);
    for (const query::Plan& plan : choice.rejected) {
      bson::Builder source;
      plan.front().stage->describe(source);
      CAPTURE(plan.front().stage->name(), show(source.view()));
      REQUIRE((answer(query, plan, question) == expected));
    }
    return choice.rejected.size();
  }

 private:
  static std::vector<std::string> answer(const query::Query& query, const query::Plan& plan,
                                         const Question& question) {
    const bson::Document sort = parse_json(question.is_ordered ? question.keyed_by : "{}");
    const expr::SortOrder order =
        question.is_ordered ? expr::SortOrder(sort, query.parsing.scope) : expr::SortOrder();
    query::Evaluator evaluator(*query.parsing.execution);
    std::vector<std::string> rows;
    query::open_plan(plan, *query.parsing.execution)->for_each_row([&](const query::Row& row) {
      std::string& text = rows.emplace_back();
      if (question.is_ordered) {
        order.append_key(text, row.document, evaluator.begin(row));
      } else if (question.distinct_path.empty()) {
        text = row.document.bytes();
      } else {
        bson::append_key(text, row.document, query.parsing.scope.collator);
      }
    });
    if (!question.is_ordered) {
      std::ranges::sort(rows);
    }
    return rows;
  }

  commands::EngineState& engine_;
  Interrupt interrupt_;
};

}  // namespace

TEST_CASE("after random writes, every candidate plan returns what the scan returns") {
  constexpr Mode kModes[] = {Mode::kDefault, Mode::kManyThreads, Mode::kDefault, Mode::kSpilling};
  const bson::Document caseless = parse_json("{'locale': 'en', 'strength': 2}");
  size_t questions = 0;
  size_t plans = 0;
  for (uint64_t seed = 0; seed < rounds("SHEAF_PLAN_ROUNDS", 12); ++seed) {
    CAPTURE(seed);
    Inventor invent(seed);
    TestDatabase database(kModes[seed % std::size(kModes)]);
    // Only a large collection gets intersections and fetches in record order.
    database.fill("c", seed % 4 == 0 ? 4000 : 60,
                  [&](int /*number*/) { return invent.document(); });
    for (size_t position = 0; position < std::size(kIndexes); ++position) {
      if (!invent.random().one_in(3)) {
        database.run(
            fmt::format("{{'createIndexes': 'c', 'indexes': [{{'name': 'i{}', 'key': {}}}]}}",
                        position, kIndexes[position]));
      }
    }
    for (int round = 0; round < 5; ++round) {
      write_at_random(database, invent);
      for (int asked = 0; asked < 30; ++asked, ++questions) {
        const bson::View collation = invent.random().one_in(8) ? caseless.view() : bson::View();
        plans += Examiner(database).check(invent_question(invent), collation);
      }
    }
    CHECK(database.run("{'validate': 'c'}")["valid"].is_truthy());
  }
  CHECK(plans > 2 * questions);
}

}  // namespace sheaf::test
