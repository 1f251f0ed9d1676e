#include "query/explain.h"

#include <algorithm>
#include <cmath>

#include "bson/json.h"
#include "query/access/collection_scan.h"
#include "query/access/index_scan.h"
#include "query/stages/match.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;
using Steps = std::span<const Step>;

/// A tree any deeper could not be sent, so the stages past it are listed.
constexpr size_t kDeepestTree = 48;

Value number(uint64_t count) {
  return Value::integer(static_cast<int64_t>(count));
}

double rounded(double estimate) {
  return estimate < 100 ? std::round(estimate * 100) / 100 : std::round(estimate);
}

/// The steps that explain draws as a tree. The others are listed as `stages`.
Steps tree_of(const Plan& plan) {
  const auto end =
      std::ranges::find_if(plan, [](auto& step) { return step.stage->plan_name().empty(); });
  return Steps(plan).first(std::min<size_t>(end - plan.begin(), kDeepestTree));
}

void for_each_stage(Steps steps, FunctionRef<void(const Stage&)> visit) {
  for (const Step& step : steps) {
    visit(*step.stage);
    for (const Plan& branch : step.stage->branches()) {
      for_each_stage(branch, visit);
    }
  }
}

/// One plan, and what its stages have counted if it has been run.
class PlanWriter {
 public:
  PlanWriter(const Plan& plan, Execution& execution) : plan_(plan), execution_(execution) {}

  void run() {
    for_each_stage(plan_, [&](const Stage& stage) { execution_.watch(stage); });
    const uint64_t keys = execution_.totals[Counter::kKeys];
    const uint64_t documents = execution_.totals[Counter::kDocuments];
    const Stopwatch elapsed;
    open_plan(plan_, execution_)->for_each_row([](const Row& /*row*/) {});
    microseconds_ = elapsed.microseconds();
    keys_ = execution_.totals[Counter::kKeys] - keys;
    documents_ = execution_.totals[Counter::kDocuments] - documents;
  }

  void write_tree(Steps steps, bool with_counts, Builder& output) const {
    const Stage& stage = *steps.back().stage;
    output.append("stage", name_in_tree(steps));
    write_figures(steps, with_counts, output);
    stage.describe(output);
    if (steps.size() > 1) {
      write_tree(steps.first(steps.size() - 1), with_counts, output.open_document("inputStage"));
      output.close();
    } else if (!stage.branches().empty()) {
      output.open_array("inputStages");
      for (const Plan& branch : stage.branches()) {
        write_tree(branch, with_counts, output.push_document());
        output.close();
      }
      output.close();
    }
  }

  void write_run(Builder& output) const {
    const Steps tree = tree_of(plan_);
    output.append("nReturned", number(counters(*tree.back().stage)[Counter::kReturned]))
        .append("executionTimeMillis", number(microseconds_ / 1000))
        .append("executionTimeMicros", number(microseconds_))
        .append("totalKeysExamined", number(keys_))
        .append("totalDocsExamined", number(documents_));
    write_tree(tree, true, output.open_document("executionStages"));
    output.close();
  }

  /// The fields of the item of `stages` for the last of `steps`.
  void write_listed(Steps steps, bool with_counts, Builder& output) const {
    const Stage& stage = *steps.back().stage;
    output.append(stage.name(), stage.specification());
    stage.describe(output);
    write_figures(steps, with_counts, output);
  }

  void write_figures(Steps steps, bool with_counts, Builder& output) const {
    output.append("costEstimate", rounded(steps.back().estimate.cost))
        .append("cardinalityEstimate", rounded(steps.back().estimate.rows));
    if (!with_counts) {
      return;
    }
    uint64_t nanoseconds = 0;
    for_each_stage(
        steps, [&](const Stage& stage) { nanoseconds += counters(stage)[Counter::kNanoseconds]; });
    const Counters& own = counters(*steps.back().stage);
    output.append("nReturned", number(own[Counter::kReturned]))
        .append("executionTimeMillisEstimate", number(nanoseconds / 1'000'000))
        .append("executionTimeMicros", number(nanoseconds / 1000))
        .append("ownTimeMicros", number(own[Counter::kNanoseconds] / 1000))
        .append("threads", number(threads_of(steps)))
        .append("keysExamined", number(own[Counter::kKeys]))
        .append("docsExamined", number(own[Counter::kDocuments]));
    if (own[Counter::kSeeks] > 0) {
      output.append("seeks", number(own[Counter::kSeeks]));
    }
    if (const auto* scan = as<CollectionScanStage>(steps.back().stage);
        scan != nullptr && scan->settings().blocks) {
      output.append("blocksRead", number(own[Counter::kBlocks]));
    }
    output.append("usedDisk", own[Counter::kSpilledBytes] > 0)
        .append("spilledBytes", number(own[Counter::kSpilledBytes]));
  }

 private:
  const Counters& counters(const Stage& stage) const { return *execution_.counters_of(stage); }

  static std::string_view name_in_tree(Steps steps) {
    const std::string_view name = steps.back().stage->plan_name();
    const auto* search = as<IndexScanStage>(steps.front().stage);
    return name.starts_with("PROJECTION_") && search != nullptr && search->settings().covers
               ? "PROJECTION_COVERED"
               : name;
  }

  /// A stream is carved together with everything below it that treats each row alone.
  uint64_t threads_of(Steps steps) const {
    const Step* step = &steps.back();
    uint64_t threads = std::max<uint64_t>(counters(*step->stage)[Counter::kThreads], 1);
    const bool is_in_plan = steps.data() == plan_.data();
    while (is_in_plan && ++step != plan_.data() + plan_.size() &&
           step->stage->flow() == Stage::Flow::kEachRow) {
      threads = std::max(threads, counters(*step->stage)[Counter::kThreads]);
    }
    return threads;
  }

  const Plan& plan_;
  Execution& execution_;
  uint64_t microseconds_ = 0;
  uint64_t keys_ = 0;
  uint64_t documents_ = 0;
};

class Explainer {
 public:
  Explainer(const Query& query, Verbosity verbosity)
      : query_(query),
        execution_(*query.parsing.execution),
        verbosity_(verbosity),
        choice_(choose_plan(query, Detail::kRivals)),
        planning_microseconds_(planning_.microseconds()),
        winner_(choice_.plan, execution_) {}

  void write(Builder& reply) {
    const bool runs = verbosity_ != Verbosity::kQueryPlanner;
    if (runs) {
      winner_.run();
    }
    const Steps tree = tree_of(choice_.plan);
    reply.append("explainVersion", "1");
    if (tree.size() == choice_.plan.size()) {
      write_cursor(reply);
      return;
    }
    reply.open_array("stages");
    if (!tree.empty()) {
      write_cursor(reply.push_document().open_document("$cursor"));
      winner_.write_figures(tree, runs, reply.close());
      reply.close();
    }
    for (size_t count = tree.size() + 1; count <= choice_.plan.size(); ++count) {
      winner_.write_listed(Steps(choice_.plan).first(count), runs, reply.push_document());
      reply.close();
    }
    reply.close();
  }

 private:
  void write_cursor(Builder& output) {
    write_planner(output.open_document("queryPlanner"));
    output.close();
    if (verbosity_ == Verbosity::kQueryPlanner) {
      return;
    }
    winner_.write_run(output.open_document("executionStats").append("executionSuccess", true));
    if (verbosity_ == Verbosity::kAllPlansExecution) {
      write_rival_runs(output.open_array("allPlansExecution"));
      output.close();
    }
    output.close();
  }

  void write_planner(Builder& output) const {
    output.append("namespace", query_.source_name.value_or(query_.parsing.name).full());
    describe_filter("parsedQuery", choice_.filter ? choice_.filter : expr::all_of({}), output);
    if (const bson::Collator* collator = query_.parsing.scope.collator) {
      output.append("collation", collator->specification());
    }
    output.append("indexFilterSet", false)
        .append("planningTimeMicros", number(planning_microseconds_));
    winner_.write_tree(tree_of(choice_.plan), false, output.open_document("winningPlan"));
    output.close().open_array("rejectedPlans");
    for (const Plan& rival : choice_.rejected) {
      PlanWriter(rival, execution_).write_tree(tree_of(rival), false, output.push_document());
      output.close();
    }
    output.close().open_array("unusedIndexes");
    for (const UnusedIndex& index : choice_.unused_indexes) {
      output.push_document().append("name", index.name).append("reason", index.reason).close();
    }
    output.close();
  }

  /// Each rival runs to its end, so that its figures compare with the winner's.
  void write_rival_runs(Builder& output) {
    if (choice_.rejected.empty()) {
      return;
    }
    winner_.write_run(output.push_document());
    output.close();
    for (const Plan& rival : choice_.rejected) {
      PlanWriter writer(rival, execution_);
      writer.run();
      writer.write_run(output.push_document());
      output.close();
    }
  }

  const Query& query_;
  Execution& execution_;
  Verbosity verbosity_;
  Stopwatch planning_;
  Choice choice_;
  uint64_t planning_microseconds_;
  PlanWriter winner_;
};

}  // namespace

void explain(const Query& query, Verbosity verbosity, Builder& reply) {
  Explainer(query, verbosity).write(reply);
}

std::string summarize(const Plan& plan) {
  std::string summary;
  for_each_stage(Steps(plan).first(1), [&](const Stage& stage) {
    if (const auto* search = dynamic_cast<const IndexScanStage*>(&stage)) {
      summary += fmt::format("{}{} {}", summary.empty() ? "" : ", ", stage.name(),
                             bson::to_display(search->settings().index->spec().key));
    }
  });
  return summary.empty() ? std::string(plan.front().stage->name()) : summary;
}

}  // namespace sheaf::query
