#include "query/advisor/advisor.h"

#include <algorithm>
#include <list>

#include "query/advisor/imagined_index.h"
#include "query/advisor/proposals.h"
#include "query/advisor/review.h"
#include "query/planner/cost.h"
#include "query/planner/enumerate.h"
#include "query/planner/rank.h"
#include "query/planner/request.h"
#include "query/stages/lookup.h"

namespace sheaf::query {
namespace {

/// An index slows every write, so it has to make a query at least this much cheaper.
constexpr double kLeastSpeedup = 2;
/// And to save this much: below it, sending the query costs more than answering it.
constexpr double kLeastSaving = 20;
/// Skipping blocks is named beside an index of keys where that is large, and it keeps this part of
/// the saving in this part of the space.
constexpr double kBytesWorthSaving = 1e6;
constexpr double kLeastPartOfSaving = 0.85;
constexpr double kMostPartOfSpace = 0.25;

struct Outlook {
  double cost;
  double documents;
};

Outlook outlook_of(const Candidate& winner) {
  const bool reads_documents = winner.fetches || winner.shape == Candidate::Shape::kScan;
  return {winner.cost, reads_documents ? winner.figures.passed * winner.figures.share : 0};
}

struct Planned {
  Division division;
  double runs;
  /// With the indexes that exist, and those suggested so far.
  Outlook outlook;

  bool gains_by(const Outlook& other) const {
    return outlook.cost >= other.cost * kLeastSpeedup && outlook.cost >= other.cost + kLeastSaving;
  }

  void credit(Suggestion& suggestion, const Outlook& after) const {
    suggestion.runs += runs;
    suggestion.cost_before += runs * outlook.cost;
    suggestion.cost_after += runs * after.cost;
    suggestion.documents_before += runs * outlook.documents;
    suggestion.documents_after += runs * after.documents;
  }
};

/// A Proposal's indexes, and what each query would come to with them.
struct Prospect {
  std::vector<const ImaginedIndex*> indexes;
  std::vector<Outlook> outlooks;
};

double saving_of(const Suggestion& suggestion) {
  return suggestion.cost_before - suggestion.cost_after;
}

/// The outlook of a scan of `part` of the collection.
Outlook scan_part(const Request& request, double part) {
  std::optional<Candidate> scan = make_scan(request);
  if (!scan) {
    return {INFINITY, 0};
  }
  Estimator estimator(request);
  estimator.estimate(request, {&*scan, 1});
  scan->figures.passed = scan->figures.hits *= part;
  price(request, estimator, *scan);
  return outlook_of(*scan);
}

class Advisor {
 public:
  void add(const Query& query, double runs) {
    if (!query.collection ||
        (!query.stages.empty() && query.stages.front()->flow() == Stage::Flow::kSource)) {
      return;
    }
    Division division = divide(query);
    division.request.hints = {};
    const std::vector<Candidate> ranked = rank_candidates(division.request, Detail::kRivals);
    if (ranked.empty()) {
      return;
    }
    for (const Proposal& proposal : propose_indexes(division.request)) {
      imagine(proposal, division.request);
    }
    add_joins(division.rest, ranked.front().output, runs);
    queries_.push_back({std::move(division), runs, outlook_of(ranked.front())});
  }

  Advice advise() && {
    for (Prospect& prospect : prospects_) {
      for (const Planned& query : queries_) {
        prospect.outlooks.push_back(plan_with(query, prospect));
      }
    }
    const auto saving = [&](const Prospect& prospect) { return saving_of(gain_of(prospect, {})); };
    while (!prospects_.empty()) {
      const Prospect& best = *std::ranges::max_element(prospects_, {}, saving);
      if (saving(best) == 0) {
        break;
      }
      adopt(best);
    }
    return std::move(advice_);
  }

 private:
  void add_joins(const Pipeline& stages, Estimate input, double runs) {
    for (const StagePointer& stage : stages) {
      const auto* join = as<LookupStage>(stage);
      if (const auto search =
              join != nullptr ? join->wanted_search(input.rows, arena_) : std::nullopt) {
        add(*search, runs);
      }
      input = estimate_after(input, *stage);
    }
  }

  void imagine(const Proposal& proposal, const Request& request) {
    Prospect prospect;
    for (const bson::Document& key : proposal) {
      const ImaginedIndex* imagined = has_its_paths(key, request) ? imagine(key, request) : nullptr;
      if (imagined == nullptr) {
        return;
      }
      if (!imagined->exists() && !std::ranges::contains(prospect.indexes, imagined)) {
        prospect.indexes.push_back(imagined);
      }
    }
    if (!prospect.indexes.empty() &&
        !std::ranges::contains(prospects_, prospect.indexes, &Prospect::indexes)) {
      prospects_.push_back(std::move(prospect));
    }
  }

  /// Null if it could not be built.
  ImaginedIndex* imagine(bson::View key, const Request& request) {
    try {
      const ImaginedIndex& latest = imagined_.emplace_back(key, request);
      const auto first =
          std::ranges::find_if(imagined_, [&](const auto& one) { return one.is_same_as(latest); });
      if (&*first != &latest) {
        imagined_.pop_back();
      }
      return &*first;
    } catch (const Error&) {
      request.execution->interrupt().check();
      return nullptr;
    }
  }

  /// A path that no document has is more likely a typing error than worth an index.
  bool has_its_paths(bson::View key, const Request& request) {
    return std::ranges::all_of(key, [&](bson::Field field) {
      std::optional<std::string> fault =
          fault_of_path(*request.execution, *request.collection, field.name);
      if (fault && !std::ranges::contains(advice_.warnings, field.name, &UnusedIndex::name)) {
        advice_.warnings.push_back({std::string(field.name), *fault});
      }
      return !fault;
    });
  }

  static Outlook plan_with(const Planned& query, const Prospect& prospect) {
    Request request = query.division.request;
    if (request.collection->name() != prospect.indexes.front()->collection().name()) {
      return query.outlook;
    }
    for (const ImaginedIndex* imagined : prospect.indexes) {
      request.imagined.push_back(&imagined->index());
    }
    const std::vector<Candidate> ranked = rank_candidates(request, Detail::kRivals);
    std::vector<const catalog::CollectionIndex*> unused = request.imagined;
    ranked.front().for_each_index(
        [&](const catalog::CollectionIndex& read) { std::erase(unused, &read); });
    return unused.empty() ? outlook_of(ranked.front()) : query.outlook;
  }

  Suggestion gain_of(const Prospect& prospect, Suggestion suggestion) const {
    for (size_t position = 0; position < queries_.size(); ++position) {
      if (queries_[position].gains_by(prospect.outlooks[position])) {
        queries_[position].credit(suggestion, prospect.outlooks[position]);
      }
    }
    return suggestion;
  }

  void adopt(const Prospect& prospect) {
    std::vector<Planned*> gainers;
    for (size_t position = 0; position < queries_.size(); ++position) {
      if (queries_[position].gains_by(prospect.outlooks[position])) {
        gainers.push_back(&queries_[position]);
      }
    }
    for (const ImaginedIndex* imagined : prospect.indexes) {
      if (!std::ranges::contains(adopted_, imagined)) {
        adopted_.push_back(imagined);
        advice_.suggestions.push_back(gain_of(prospect, imagined->suggestion()));
        add_smaller_rival(advice_.suggestions.back(), gainers);
      }
    }
    for (Planned* query : gainers) {
      query->outlook = prospect.outlooks[query - queries_.data()];
    }
  }

  /// Adds the smallest block-skipping index, if any, that does nearly as much for `gainers`.
  void add_smaller_rival(const Suggestion& keyed, std::span<Planned* const> gainers) {
    if (keyed.bytes < kBytesWorthSaving) {
      return;
    }
    const Request& request = gainers.front()->division.request;
    std::optional<Suggestion> smallest;
    for (const bson::Document& key :
         propose_block_indexes(request, keyed.key.view().front().name)) {
      const std::optional<Suggestion> rival = rehearse(key, gainers);
      if (rival && saving_of(*rival) >= saving_of(keyed) * kLeastPartOfSaving &&
          rival->bytes < (smallest ? smallest->bytes : keyed.bytes * kMostPartOfSpace)) {
        smallest = rival;
      }
    }
    if (smallest) {
      smallest->instead_of = keyed.key;
      advice_.suggestions.push_back(std::move(*smallest));
    }
  }

  std::optional<Suggestion> rehearse(bson::View key, std::span<Planned* const> queries) {
    ImaginedIndex* imagined = imagine(key, queries.front()->division.request);
    if (imagined == nullptr || imagined->exists()) {
      return std::nullopt;
    }
    std::vector<Outlook> outlooks;
    for (const Planned* query : queries) {
      outlooks.push_back(
          scan_part(query->division.request, imagined->rehearse(query->division.request)));
    }
    Suggestion suggestion = imagined->suggestion();
    for (size_t position = 0; position < queries.size(); ++position) {
      queries[position]->credit(suggestion, outlooks[position]);
    }
    return suggestion;
  }

  Arena arena_;
  std::vector<Planned> queries_;
  std::list<ImaginedIndex> imagined_;
  std::vector<Prospect> prospects_;
  std::vector<const ImaginedIndex*> adopted_;
  Advice advice_;
};

}  // namespace

Advice suggest_indexes(std::span<const Frequent> workload) {
  Advisor advisor;
  for (const Frequent& frequent : workload) {
    advisor.add(frequent.query, frequent.runs);
  }
  return std::move(advisor).advise();
}

}  // namespace sheaf::query
