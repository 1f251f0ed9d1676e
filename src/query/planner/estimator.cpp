#include "query/planner/estimator.h"

#include <algorithm>
#include <cmath>

#include "bson/key.h"
#include "index/bounds.h"
#include "index/bounds_builder.h"

namespace sheaf::query {
namespace {

using Shape = Candidate::Shape;

/// Keys for the first probe, and for a second where the sample is too coarse to tell.
constexpr size_t kShortProbe = 64;
constexpr size_t kLongProbe = 2048;
/// Fewer sampled matches than this say little about how many there are.
constexpr size_t kTellingMatches = 12;
/// By chance, the first match comes this many average gaps late once in fifty times.
constexpr double kUnlikelyGaps = 4;

double share_before_limit(const Request& request, double results) {
  return std::min(1.0, static_cast<double>(*request.limit) / std::max(results, 1.0));
}

double total_ids(const BlockSelection& blocks) {
  double ids = 0;
  for (const storage::RecordRange& range : blocks.ranges) {
    ids += static_cast<double>(range.size());
  }
  return ids;
}

double total_results(std::span<const Candidate> branches) {
  double results = 0;
  for (const Candidate& branch : branches) {
    results += branch.figures.results;
  }
  return results;
}

}  // namespace

Estimator::Estimator(const Request& request)
    : execution_(*request.execution), collection_(*request.collection) {
  const storage::TableSize size = execution_.transaction().size_of(collection_.documents());
  documents_ = static_cast<double>(size.entries);
  average_bytes_ = static_cast<double>(size.bytes) / std::max(documents_, 1.0);
}

const catalog::Sample& Estimator::sample() {
  if (!sample_) {
    sample_ = catalog::sample_of(execution_.transaction(), collection_);
  }
  return *sample_;
}

const Estimator::Matches& Estimator::matches(const expr::FilterPointer& condition) {
  const auto [place, is_new] = matches_.try_emplace(condition);
  const std::vector<bson::View>& documents = sample().documents;
  const bool is_testable = is_new && !contains(*condition, expr::Filter::Kind::kText);
  Evaluator evaluator(execution_);
  for (size_t position = 0; is_new && position < documents.size(); ++position) {
    try {
      place->second[position] =
          !is_testable || condition->matches(documents[position], evaluator.begin());
    } catch (const Error&) {
      // The query itself may never meet this document, so only an interruption ends it here.
      execution_.interrupt().check();
    }
  }
  return place->second;
}

Estimator::Matches Estimator::matches(std::span<const expr::FilterPointer> conditions) {
  Matches all = ~Matches() >> (catalog::kSampleSize - sample().documents.size());
  for (const expr::FilterPointer& condition : conditions) {
    all &= matches(condition);
  }
  return all;
}

double Estimator::count(std::span<const expr::FilterPointer> conditions) {
  if (conditions.empty() || sample().documents.empty()) {
    return documents_;
  }
  const auto sampled = static_cast<double>(sample().documents.size());
  const auto found = static_cast<double>(matches(conditions).count());
  if (found > 0 || sampled >= documents_) {
    return documents_ * found / sampled;
  }
  // Below what the sample can resolve, take the conditions to be independent.
  double part = 1;
  for (const expr::FilterPointer& condition : conditions) {
    part *= std::max(static_cast<double>(matches(condition).count()), 0.25) / sampled;
  }
  return documents_ * std::min(part, 0.5 / sampled);
}

bool Estimator::is_rare(std::span<const expr::FilterPointer> conditions) {
  return matches(conditions).count() < kTellingMatches;
}

double Estimator::count_values(std::string_view path) {
  std::unordered_map<std::string, size_t> repeats;
  const expr::Path steps(path);
  for (const bson::View document : sample().documents) {
    steps.for_each_value(document, [&](bson::Value value) { ++repeats[bson::key_of(value)]; });
  }
  // A value that the sample has once stands for many that it has missed.
  const auto singles = static_cast<double>(
      std::ranges::count_if(repeats, [](const auto& value) { return value.second == 1; }));
  const auto seen = static_cast<double>(repeats.size());
  const double scale =
      documents_ / static_cast<double>(std::max<size_t>(sample().documents.size(), 1));
  return seen - singles + singles * std::pow(scale, singles / std::max(seen, 1.0));
}

double Estimator::selectivity(const Conditions& conditions, const Conditions& given) {
  Conditions added;
  std::ranges::copy_if(conditions, std::back_inserter(added), [&](const auto& condition) {
    return !std::ranges::contains(given, condition);
  });
  if (added.empty()) {
    return 1;
  }
  const double alone = count(added) / std::max(documents_, 1.0);
  const Matches base = matches(given);
  if (base.count() < kTellingMatches) {
    return alone;
  }
  const auto both = static_cast<double>((base & matches(added)).count());
  const auto size = static_cast<double>(base.count());
  return both > 0 ? both / size : std::min(alone, 0.5 / size);
}

void Estimator::bound(const Request& request, Candidate& candidate) {
  Figures figures{.hits = documents_};
  if (candidate.shape == Shape::kUnion) {
    figures.hits = total_results(candidate.branches);
  } else if (candidate.shape == Shape::kSearch && !request.imagines(candidate.index)) {
    const index::Probe& probe =
        candidate.probe.emplace(candidate.access->probe(execution_.transaction(), kShortProbe));
    const double scale = probe.complete ? 1 : std::max(documents_ / std::max(probe.hits, 0.5), 1.0);
    figures = {probe.keys * scale, 1 + (probe.seeks - 1) * scale,
               probe.complete ? probe.hits : documents_};
  }
  figures.results = figures.passed = figures.hits;
  if (candidate.stops_at_limit(request) && candidate.residual.empty() &&
      candidate.key_conditions.empty() && (!candidate.probe || candidate.probe->hits > 0)) {
    figures.share = share_before_limit(request, figures.results);
  }
  candidate.figures = figures;
}

/// With an array in a later field, each document that the first fields select has several keys.
double Estimator::keys_per_hit(const Candidate& search) const {
  const index::IndexState& state = search.index->state();
  const auto narrows_array = [&](const expr::FilterPointer& condition) {
    return index::meets_array(state, index::tested_path(*condition).value_or(""));
  };
  if (state.array_paths.empty() || !search.probe || search.access->key_pattern() ||
      std::ranges::any_of(search.narrowing, narrows_array)) {
    return 1;
  }
  const auto entries = static_cast<double>(execution_.transaction().size_of(state.entries).entries);
  return std::max(entries / std::max(documents_, 1.0), 1.0);
}

void Estimator::estimate_search(const Request& request, Candidate& search) {
  const index::Access& access = *search.access;
  std::optional<index::Probe>& probe = search.probe;
  if (!request.imagines(search.index) && !probe) {
    probe = access.probe(execution_.transaction(), kShortProbe);
  }
  if (probe && !probe->complete && is_rare(search.narrowing)) {
    probe = access.probe(execution_.transaction(), kLongProbe);
  }
  if (probe && probe->complete) {
    search.figures = {probe->keys, probe->seeks, std::min(probe->hits, documents_)};
    return;
  }
  const index::Probe seen = probe.value_or(index::Probe());
  double hits = std::max(count(search.narrowing), std::min(seen.hits, documents_));
  if (access.skips_repeats) {
    hits = std::clamp(count_values(request.distinct_path), std::min(seen.hits, hits), hits);
    search.figures = {hits, hits, hits};
    return;
  }
  // Where bounds leave gaps, the walk is taken to go on seeking as often as the probe did.
  const double passed = access.seeking.empty() ? hits : std::max(count(access.seeking), hits);
  const double seeks = std::min(passed * seen.seeks / std::max(seen.keys, 1.0), passed);
  const double skipping = access.seeking.empty() ? seen.seeks : std::max(seeks, seen.seeks);
  search.figures = {std::max(hits * keys_per_hit(search) + skipping, seen.keys), skipping, hits};
}

void Estimator::estimate_source(const Request& request, Candidate& candidate) {
  Figures& figures = candidate.figures;
  switch (candidate.shape) {
    case Shape::kScan:
      figures = {.hits = candidate.blocks ? std::min(total_ids(*candidate.blocks), documents_)
                                          : documents_};
      break;
    case Shape::kSearch:
      estimate_search(request, candidate);
      break;
    case Shape::kUnion:
      figures = {.hits = std::min(total_results(candidate.branches), documents_)};
      break;
    case Shape::kIntersection: {
      for (Candidate& branch : candidate.branches) {
        estimate_source(request, branch);
      }
      const Candidate& first = candidate.branches.front();
      const Candidate& second = candidate.branches.back();
      const auto& [fewer, more] = first.figures.passed < second.figures.passed
                                      ? std::tie(first, second)
                                      : std::tie(second, first);
      const bool has_text = !more.access->refining_stage().empty();
      figures = {.hits = fewer.figures.passed *
                         (has_text ? more.figures.passed / documents_
                                   : selectivity(more.narrowing, fewer.narrowing))};
      break;
    }
  }
  figures.passed = figures.hits * selectivity(candidate.key_conditions, candidate.narrowing);
  figures.results = candidate.shape == Shape::kScan
                        ? std::min(count(candidate.residual), figures.hits)
                        : figures.passed * selectivity(candidate.residual, candidate.narrowing);
}

std::vector<size_t> Estimator::order_of_hits(const Request& request, const Candidate& candidate,
                                             bool by_id) {
  const Matches hits = matches(candidate.narrowing);
  Evaluator evaluator(execution_);
  std::vector<std::pair<std::string, size_t>> keyed;
  for (size_t position = 0; position < sample().documents.size(); ++position) {
    if (hits[position]) {
      std::string& key = keyed.emplace_back("", position).first;
      if (!by_id) {
        request.order->append_key(key, sample().documents[position], evaluator.begin());
      }
    }
  }
  if (!by_id) {
    std::ranges::sort(keyed);
  }
  std::vector<size_t> positions(keyed.size());
  std::ranges::transform(keyed, positions.begin(), &std::pair<std::string, size_t>::second);
  return positions;
}

double Estimator::barren_start(const Request& request, const Candidate& candidate) {
  const bool by_id =
      candidate.shape == Shape::kScan || (candidate.access && candidate.access->is_point);
  const bool tests_nothing = candidate.residual.empty() && candidate.key_conditions.empty();
  if (tests_nothing || candidate.blocks || (!by_id && !candidate.gives_order) ||
      request.needs_scores()) {
    return 0;
  }
  const std::vector<size_t> hits = order_of_hits(request, candidate, by_id);
  const auto size = static_cast<double>(hits.size());
  const auto barren_part = [&](const Matches& passing) {
    const auto passes = [&](size_t position) { return passing[position]; };
    const auto found = static_cast<double>(std::ranges::count_if(hits, passes));
    const auto before = static_cast<double>(std::ranges::find_if(hits, passes) - hits.begin());
    return found > 0 && before > kUnlikelyGaps * size / found ? before / size - 1 / found : 0;
  };
  // One condition alone has more sampled matches than all together, and so shows a cluster sooner.
  double part = barren_part(matches(request.conditions));
  for (const expr::FilterPointer& condition : request.conditions) {
    part = std::max(part, barren_part(matches(condition)));
  }
  return part;
}

void Estimator::estimate(const Request& request, std::span<Candidate> candidates) {
  for (Candidate& candidate : candidates) {
    estimate_source(request, candidate);
  }
  // Whichever narrows most has the least left to guess.
  const auto certainty = [](const Candidate& candidate) {
    return std::pair(candidate.shape == Shape::kIntersection, candidate.figures.hits);
  };
  const double results = std::ranges::min_element(candidates, {}, certainty)->figures.results;
  for (Candidate& candidate : candidates) {
    Figures& figures = candidate.figures;
    if (request.distinct_path.empty()) {
      figures.results = std::min(results, figures.passed);
    }
    if (candidate.stops_at_limit(request)) {
      figures.share = std::min(
          share_before_limit(request, figures.results) + barren_start(request, candidate), 1.0);
    }
  }
}

}  // namespace sheaf::query
