#pragma once

#include <optional>
#include <span>
#include <vector>

#include "index/text/scores.h"
#include "index/text/search.h"

namespace sheaf::index::text {

struct Match {
  storage::Entry entry;
  double text_score = 0;
  double search_score = 0;
  /// Which of the scorer's lists held `entry`.
  uint32_t list = 0;
};

/// The entries of one key.
struct PostingList {
  std::string key;
  /// Which of the search's terms the key is for.
  size_t term = 0;
  /// The Occurrences at the end of the key; empty if the entries' tags hold them.
  std::vector<Occurrence> occurrences;
  std::vector<storage::Entry> entries;
};

/// All that a search has read from its index.
struct Postings {
  /// In the order of their terms.
  std::vector<PostingList> lists;
  /// For each term, the documents that have it.
  std::vector<double> documents_with_term;
  /// Sorted.
  std::vector<storage::Entry> excluded;
  std::optional<Bm25> bm25;
};

/// Turns postings into scored matches. For an order by BM25 it takes the documents with the rarest
/// terms first, so that those with only common terms are never scored unless they can be the best.
class Scorer {
 public:
  Scorer(const Search& search, Postings postings);

  bool is_done() const { return next_term_ == terms_by_rarity_.size(); }
  /// Every match that `score_more` has yet to give has a lower BM25 score than this.
  double ceiling() const { return ceiling_; }
  /// The complete scores of some more matches, in the order of their ids.
  std::vector<Match> score_more(const Interrupt& interrupt);

  const std::string& key_of(const Match& match) const { return postings_.lists[match.list].key; }

 private:
  struct Term {
    double rarity = 0;
    bool is_taken = false;
  };

  void take_more_terms();
  std::vector<storage::Entry> entries_of_taken_terms() const;
  void score(uint32_t list, std::span<const storage::Entry> entries,
             std::vector<Match>& matches) const;
  Match score(std::span<const Occurrence> occurrences, const Term& term) const;

  const Search& search_;
  /// Entries leave their lists as they are scored.
  Postings postings_;
  OccurrenceTags tags_;
  std::vector<Term> terms_;
  std::vector<size_t> terms_by_rarity_;
  size_t next_term_ = 0;
  double taken_documents_ = 0;
  double ceiling_ = INFINITY;
};

}  // namespace sheaf::index::text
