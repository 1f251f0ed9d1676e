// Judges the planner: on skewed and correlated data, every candidate plan of each generated query
// is forced and timed on one thread, and the chosen one is compared with the quickest.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>

#include "bson/json.h"
#include "client/client.h"
#include "commands/bulk_load.h"
#include "commands/engine_state.h"
#include "query/explain.h"

namespace sheaf::bench {
namespace {

constexpr const char* kPlannerUsage = "usage: sheaf-planner NEW_STORE [DOCUMENTS [SEED]]";
constexpr int kQueries = 300;
constexpr int kRuns = 3;
constexpr double kIgnoredMicroseconds = 50;
constexpr const char* kIndexedKeys[] = {R"({"day": 1})",
                                        R"({"shop": 1})",
                                        R"({"price": 1})",
                                        R"({"tags": 1})",
                                        R"({"buyer": 1})",
                                        R"({"city": 1})",
                                        R"({"state": 1, "price": -1})",
                                        R"({"shop": 1, "day": 1})"};

/// Orders: `day` follows the record id, `city` follows `shop`, and most values are rare.
class Orders {
 public:
  Orders(int count, unsigned seed) : count_(count), random_(seed) {}

  std::string document(int number) {
    const int shop = skewed(2000);
    return fmt::format(
        R"({{"day": {}, "shop": {}, "city": {}, "price": {}, "buyer": {}, "state": {}, "tags": [{}, {}],)"
        R"( "weight": {}, "note": "{:>{}}"}})",
        int64_t{number} * 1000 / count_, shop, shop / 10, below(100'000), skewed(count_ / 4),
        below(20) == 0 ? 1 + below(4) : 0, skewed(300), skewed(300), below(100), number,
        20 + below(100));
  }

  std::string pipeline() {
    constexpr const char* kOrders[] = {"price", "day", "buyer", "weight"};
    std::string filter = condition();
    for (int more = below(3); more > 0; --more) {
      filter =
          fmt::format(R"({{"{}": [{}, {}]}})", below(4) == 0 ? "$or" : "$and", filter, condition());
    }
    const std::string order =
        fmt::format(R"(, {{"$sort": {{"{}": {}}}}})", kOrders[below(4)], below(2) * 2 - 1);
    const std::string limit = fmt::format(R"(, {{"$limit": {}}})", 1 + skewed(200));
    const std::string endings[] = {
        "", "", order, order + limit, order + limit, limit, R"(, {"$count": "n"})"};
    return fmt::format(R"({{"stages": [{{"$match": {}}}{}]}})", filter,
                       endings[below(std::size(endings))]);
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  /// Each power of ten is as likely as the next.
  int skewed(int limit) {
    return static_cast<int>(std::pow(limit + 1.0, below(1'000'000) / 1e6)) - 1;
  }

  std::string range(const char* field, int limit) {
    const int low = below(limit);
    return fmt::format(R"({{"{}": {{"$gte": {}, "$lte": {}}}}})", field, low, low + skewed(limit));
  }

  std::string condition() {
    const auto equality = [](const char* field, int value) {
      return fmt::format(R"({{"{}": {}}})", field, value);
    };
    const std::string choices[] = {
        range("day", 1000),
        range("price", 100'000),
        range("weight", 100),
        equality("shop", skewed(2000)),
        equality("city", skewed(200)),
        equality("buyer", skewed(count_ / 4)),
        equality("state", below(5)),
        equality("tags", skewed(300)),
        fmt::format(R"({{"shop": {{"$in": [{}, {}, {}]}}}})", skewed(2000), skewed(2000),
                    skewed(2000)),
    };
    return choices[below(std::size(choices))];
  }

  int count_;
  std::mt19937 random_;
};

void load_orders(client::Client& client, Orders& orders, int count) {
  commands::BulkLoad load(*client.engine(),
                          {.database = "bench", .collection = "orders", .drop = true});
  for (int number = 0; number < count; ++number) {
    const bson::Document document = bson::from_json(orders.document(number));
    const bson::View view = document;
    load.add({&view, 1});
  }
  load.commit();
  for (const char* const& key : kIndexedKeys) {
    const std::string command =
        fmt::format(R"({{"createIndexes": "orders", "indexes": [{{"key": {}, "name": "{}"}}]}})",
                    key, &key - kIndexedKeys);
    client::check_reply(client.run("bench", bson::from_json(command)));
  }
}

double time_plan(const query::Plan& plan, query::Execution& execution) {
  double least = INFINITY;
  for (int run = 0; run < kRuns; ++run) {
    const std::clock_t start = std::clock();
    query::open_plan(plan, execution)->for_each_row([](const query::Row& /*row*/) {});
    least = std::min(least, static_cast<double>(std::clock() - start) * 1e6 / CLOCKS_PER_SEC);
  }
  return least;
}

/// How many times slower than the best the chosen plan is. It prints the plans of a bad choice.
double judge(commands::EngineState& engine, const std::string& pipeline) {
  const storage::Transaction snapshot = engine.store.read();
  const Interrupt interrupt;
  query::Execution execution(engine.catalog, snapshot, interrupt);
  execution.tuning.threads = 1;
  Arena arena;
  const bson::Document text = bson::from_json(pipeline);
  query::Query query(execution, {"bench", "orders"}, arena);
  query.add_stages(text["stages"].as_view());
  query::Choice choice = query::choose_plan(query, query::Detail::kRivals);
  std::vector<query::Plan>& plans = choice.rejected;
  plans.insert(plans.begin(), choice.plan);

  std::vector<double> times;
  std::string report;
  for (const query::Plan& plan : plans) {
    report += fmt::format("  {:9.0f} µs, cost {:7.0f}: {} {}\n",
                          times.emplace_back(time_plan(plan, execution)), plan.back().estimate.cost,
                          plan.front().stage->name(), query::summarize(plan));
  }
  const double best = std::ranges::min(times);
  const double ratio = times.front() - best < kIgnoredMicroseconds ? 1 : times.front() / best;
  if (ratio > 1.5) {
    fmt::print("{:.1f}x {}\n{}", ratio, pipeline, report);
  }
  return ratio;
}

void judge_all(const std::vector<std::string>& arguments) {
  const int count = arguments.size() > 1 ? std::stoi(arguments[1]) : 300'000;
  Orders orders(count, arguments.size() > 2 ? std::stoi(arguments[2]) : 1);
  const auto client = client::open({.path = arguments.at(0), .ephemeral = true});
  load_orders(*client, orders, count);
  std::vector<double> ratios(kQueries);
  std::ranges::generate(ratios,
                        [&] { return judge(client->engine()->state(), orders.pipeline()); });
  fmt::print("{} of {} choices are within 1.5x of the best plan, and the worst is {:.1f}x off\n",
             std::ranges::count_if(ratios, [](double ratio) { return ratio <= 1.5; }), kQueries,
             std::ranges::max(ratios));
}

}  // namespace
}  // namespace sheaf::bench

int main(int count, char** words) try {
  sheaf::bench::judge_all({words + 1, words + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n%s\n", error.what(), sheaf::bench::kPlannerUsage);
  return 1;
}
