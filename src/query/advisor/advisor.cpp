#include "query/advisor/advisor.h"

#include <algorithm>
#include <map>

#include "index/kinds.h"
#include "query/advisor/ideal_key.h"
#include "query/planner/rank.h"
#include "query/planner/request.h"

namespace sheaf::query {
namespace {

/// An index slows every write, so it has to make a query at least this much cheaper.
constexpr double kLeastSpeedup = 2;
/// And to save this much: below it, sending the query costs more than answering it.
constexpr double kLeastSaving = 20;
constexpr double kEntryBytes = 8;
constexpr double kKeyOverheadBytes = 10;

struct Outlook {
  double cost;
  double documents;
};

Outlook outlook_of(const Candidate& winner) {
  const bool reads_documents = winner.fetches || winner.shape == Candidate::Shape::kScan;
  return {winner.cost, reads_documents ? winner.figures.passed * winner.figures.share : 0};
}

/// An index that is not built, with what the sample says that it would hold.
class ImaginedIndex {
 public:
  ImaginedIndex(bson::View key, const Request& request) {
    bson::Builder specification;
    specification.append("key", key).append("name", index::default_index_name(key));
    const bson::Collator* inherited = request.collection->options().collator;
    if (index::kind_of(key).supports_collation &&
        !bson::same_collation(request.collator, inherited)) {
      suggestion.collation = request.collator != nullptr
                                 ? bson::Document(request.collator->specification())
                                 : bson::document({{"locale", "simple"}});
      specification.append("collation", suggestion.collation);
    }
    suggestion.key = bson::Document(key);
    definition_.specification = index::normalize_specification(specification.view(), inherited);
    index_ = {&definition_, index::make_index(definition_.specification, arena_)};
    Estimator estimator(request);
    measure(estimator.sample(), estimator.documents());
  }

  const catalog::CollectionIndex& index() const { return index_; }
  bool is_same_as(const ImaginedIndex& other) const {
    return bson::equal(definition_.specification, other.definition_.specification);
  }

  Suggestion suggestion;

 private:
  void measure(const catalog::Sample& sample, double documents) {
    std::map<std::string, size_t> repeats;
    index::Keys keys;
    for (const bson::View document : sample.documents) {
      index_.keys_of(document, keys);
      definition_.note_arrays(keys.array_paths());
      for (const index::Keys::Key& key : keys.keys()) {
        ++repeats[std::string(key.bytes)];
      }
    }
    const auto sampled = static_cast<double>(std::max<size_t>(sample.documents.size(), 1));
    for (const auto& [key, count] : repeats) {
      // A key that the sample has only once is taken to be in one document.
      const double own_bytes = count == 1 ? static_cast<double>(key.size()) + kKeyOverheadBytes : 0;
      suggestion.bytes +=
          (static_cast<double>(count) * kEntryBytes + own_bytes) * documents / sampled;
      suggestion.keys_per_document += static_cast<double>(count) / sampled;
    }
  }

  Arena arena_;
  catalog::IndexDefinition definition_;
  catalog::CollectionIndex index_;
};

class Advisor {
 public:
  void add(const Frequent& frequent) {
    const Query& query = frequent.query;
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
    for (const bson::Document& key : plausible_keys(division.request)) {
      imagine(key, division.request);
    }
    queries_.push_back({std::move(division), frequent.runs, outlook_of(ranked.front())});
  }

  std::vector<Suggestion> advise() {
    std::vector<std::vector<Outlook>> outlooks;
    for (const auto& imagined : imagined_) {
      std::vector<Outlook>& with_index = outlooks.emplace_back();
      for (const Planned& query : queries_) {
        with_index.push_back(plan_with(query, *imagined));
      }
    }
    std::vector<Suggestion> suggestions;
    while (!outlooks.empty()) {
      const auto best =
          std::ranges::max_element(outlooks, {}, [&](auto& one) { return saving(one); });
      if (saving(*best) == 0) {
        break;
      }
      suggestions.push_back(adopt(*imagined_[best - outlooks.begin()], *best));
    }
    return suggestions;
  }

 private:
  struct Planned {
    Division division;
    double runs;
    /// With the indexes that exist, and those suggested so far.
    Outlook outlook;

    bool gains_by(const Outlook& other) const {
      return outlook.cost >= other.cost * kLeastSpeedup &&
             outlook.cost >= other.cost + kLeastSaving;
    }
  };

  void imagine(bson::View key, const Request& request) {
    try {
      auto imagined = std::make_unique<ImaginedIndex>(key, request);
      if (std::ranges::none_of(imagined_,
                               [&](const auto& known) { return known->is_same_as(*imagined); })) {
        imagined_.push_back(std::move(imagined));
      }
    } catch (const Error&) {
      // An index that could not be built is not worth suggesting.
      request.execution->interrupt().check();
    }
  }

  static Outlook plan_with(const Planned& query, const ImaginedIndex& imagined) {
    Request request = query.division.request;
    request.imagined = &imagined.index();
    const std::vector<Candidate> ranked = rank_candidates(request, Detail::kRivals);
    bool is_used = false;
    ranked.front().for_each_index(
        [&](const catalog::CollectionIndex& read) { is_used |= &read == request.imagined; });
    const auto has_same_key = [&](const catalog::CollectionIndex& existing) {
      return bson::equal(existing.spec().key, imagined.index().spec().key) &&
             !existing.spec().partial_filter &&
             bson::same_collation(existing.spec().collator, imagined.index().spec().collator);
    };
    return is_used && std::ranges::none_of(request.collection->indexes(), has_same_key)
               ? outlook_of(ranked.front())
               : query.outlook;
  }

  double saving(std::span<const Outlook> outlooks) const {
    double saved = 0;
    for (size_t position = 0; position < queries_.size(); ++position) {
      const Planned& query = queries_[position];
      saved += query.gains_by(outlooks[position])
                   ? query.runs * (query.outlook.cost - outlooks[position].cost)
                   : 0;
    }
    return saved;
  }

  Suggestion adopt(const ImaginedIndex& imagined, std::span<const Outlook> outlooks) {
    Suggestion suggestion = imagined.suggestion;
    for (size_t position = 0; position < queries_.size(); ++position) {
      Planned& query = queries_[position];
      if (const Outlook& after = outlooks[position]; query.gains_by(after)) {
        suggestion.runs += query.runs;
        suggestion.cost_before += query.runs * query.outlook.cost;
        suggestion.cost_after += query.runs * after.cost;
        suggestion.documents_before += query.runs * query.outlook.documents;
        suggestion.documents_after += query.runs * after.documents;
        query.outlook = after;
      }
    }
    return suggestion;
  }

  std::vector<Planned> queries_;
  std::vector<std::unique_ptr<ImaginedIndex>> imagined_;
};

}  // namespace

std::vector<Suggestion> suggest_indexes(std::span<const Frequent> workload) {
  Advisor advisor;
  for (const Frequent& frequent : workload) {
    advisor.add(frequent);
  }
  return advisor.advise();
}

}  // namespace sheaf::query
