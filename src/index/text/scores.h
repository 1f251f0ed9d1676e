#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "index/text/postings.h"

namespace sheaf::index::text {

/// MongoDB's formula: each repeat counts half as much as the one before, and a term counts more
/// the larger its share of the string is.
inline double text_score(Occurrence occurrence, double weight) {
  constexpr double kWholeStringBonus = 1.1;
  if (occurrence.length == 0) {
    return weight * kWholeStringBonus;
  }
  const double frequency =
      2 - 2.0 / static_cast<double>(uint64_t{1} << std::min(occurrence.count, 63U));
  return weight * frequency * (0.5 * occurrence.count / occurrence.length + 0.5);
}

/// BM25F: a term's counts are weighted by field, and normalised by the length of their string
/// against that field's average, before they saturate. With one string it is plain BM25.
class Bm25 {
 public:
  explicit Bm25(size_t fields) : totals_(fields) {}

  /// Takes in `count` documents that have a field of this size.
  void count_fields(FieldLength length, double count) {
    documents_ += count * length.documents;
    Totals& totals = totals_.at(length.field);
    totals.strings += count * length.strings;
    totals.terms += count * length.terms;
    totals.average_length = totals.terms / std::max(totals.strings, 1.0);
  }

  double frequency(Occurrence occurrence, double weight) const {
    const double relative_length =
        std::max(occurrence.length, 1U) / totals_[occurrence.field].average_length;
    return weight * occurrence.count / (1 - kLengthEffect + kLengthEffect * relative_length);
  }

  double rarity(double documents_with_term) const {
    return std::log1p((documents_ - documents_with_term + 0.5) / (documents_with_term + 0.5));
  }

  static double score(double rarity, double frequency) {
    return rarity * (frequency * (kSaturation + 1) / (frequency + kSaturation));
  }

  /// What `score` stays below at any frequency.
  static double ceiling(double rarity) { return rarity * (kSaturation + 1); }

 private:
  /// The customary k1 and b.
  static constexpr double kSaturation = 1.2;
  static constexpr double kLengthEffect = 0.75;

  struct Totals {
    double strings = 0;
    double terms = 0;
    double average_length = 0;
  };

  double documents_ = 0;
  std::vector<Totals> totals_;
};

}  // namespace sheaf::index::text
