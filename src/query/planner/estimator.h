#pragma once

#include <bitset>
#include <unordered_map>

#include "catalog/sample.h"
#include "query/planner/candidate.h"

namespace sheaf::query {

/// Says how much candidates will read, for the requests of one query.
///
/// A probe of the index is exact where it gets to the end of a search. For the rest, conditions are
/// tested together on a sample of the documents, so skew and correlation need no model.
class Estimator {
 public:
  explicit Estimator(const Request& request);

  double documents() const { return documents_; }
  double average_bytes() const { return average_bytes_; }

  /// Sets figures that the candidate will not exceed, from a short probe alone.
  void bound(const Request& request, Candidate& candidate);

  /// Sets the figures that are to be expected. The candidates agree on the number of results.
  void estimate(const Request& request, std::span<Candidate> candidates);

  /// How many documents satisfy all `conditions`.
  double count(std::span<const expr::FilterPointer> conditions);
  /// Whether so few sampled documents satisfy `conditions` that nothing is known of where they lie.
  bool is_rare(std::span<const expr::FilterPointer> conditions);
  /// How many values the documents have at `path`.
  double count_values(std::string_view path);

  const catalog::Sample& sample();

 private:
  /// A bit for each sampled document.
  using Matches = std::bitset<catalog::kSampleSize>;

  const Matches& matches(const expr::FilterPointer& condition);
  Matches matches(std::span<const expr::FilterPointer> conditions);
  /// The part of the documents that satisfy `given` which also satisfy `conditions`.
  double selectivity(const Conditions& conditions, const Conditions& given);

  void estimate_source(const Request& request, Candidate& candidate);
  void estimate_search(const Request& request, Candidate& search);
  double keys_per_hit(const Candidate& search) const;
  /// The sampled documents that a candidate finds, in the order in which it finds them.
  std::vector<size_t> order_of_hits(const Request& request, const Candidate& candidate, bool by_id);
  /// The part of its hits that a candidate passes before the first result, beyond what chance
  /// gives.
  double barren_start(const Request& request, const Candidate& candidate);

  Execution& execution_;
  const catalog::Collection& collection_;
  double documents_;
  double average_bytes_;
  std::shared_ptr<const catalog::Sample> sample_;
  std::unordered_map<expr::FilterPointer, Matches> matches_;
};

}  // namespace sheaf::query
