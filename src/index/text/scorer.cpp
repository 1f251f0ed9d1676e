#include "index/text/scorer.h"

#include <algorithm>
#include <numeric>

namespace sheaf::index::text {
namespace {

using storage::Entry;

/// Each round passes over all lists, so each takes this many times the documents of those before.
constexpr double kGrowthOfRounds = 4;
constexpr double kDocumentsOfFirstRound = 16;

/// Moves to `found` those of `entries` whose record is in `wanted`. Both are sorted.
void extract(std::vector<Entry>& entries, std::span<const Entry> wanted,
             std::vector<Entry>& found) {
  auto next = wanted.begin();
  std::erase_if(entries, [&](Entry entry) {
    if (next != wanted.end() && next->id() < entry.id()) {
      next = std::ranges::lower_bound(next, wanted.end(), entry.id(), {}, &Entry::id);
    }
    const bool is_wanted = next != wanted.end() && next->id() == entry.id();
    if (is_wanted) {
      found.push_back(entry);
    }
    return is_wanted;
  });
}

/// Merges the sorted runs that lie between neighbouring `bounds`. Halving by size moves a long run
/// least often. The merges are stable, so that a document's scores are summed in the terms' order.
void merge_runs(Match* matches, std::span<const size_t> bounds) {
  if (bounds.size() < 3) {
    return;
  }
  const size_t middle =
      std::lower_bound(bounds.begin() + 1, bounds.end() - 2, (bounds.front() + bounds.back()) / 2) -
      bounds.begin();
  merge_runs(matches, bounds.first(middle + 1));
  merge_runs(matches, bounds.subspan(middle));
  std::inplace_merge(
      matches + bounds.front(), matches + bounds[middle], matches + bounds.back(),
      [](const Match& left, const Match& right) { return left.entry.id() < right.entry.id(); });
}

void sum_repeats(std::vector<Match>& matches) {
  size_t kept = 0;
  for (const Match& match : matches) {
    if (kept > 0 && matches[kept - 1].entry.id() == match.entry.id()) {
      matches[kept - 1].text_score += match.text_score;
      matches[kept - 1].search_score += match.search_score;
    } else {
      matches[kept++] = match;
    }
  }
  matches.resize(kept);
}

}  // namespace

Scorer::Scorer(const Search& search, Postings postings)
    : search_(search),
      postings_(std::move(postings)),
      tags_(search.spec),
      terms_by_rarity_(postings_.documents_with_term.size()) {
  for (const double documents : postings_.documents_with_term) {
    terms_.push_back({postings_.bm25 ? postings_.bm25->rarity(documents) : 0});
  }
  std::iota(terms_by_rarity_.begin(), terms_by_rarity_.end(), 0);
  std::ranges::sort(terms_by_rarity_, {},
                    [&](size_t term) { return postings_.documents_with_term[term]; });
}

std::vector<Match> Scorer::score_more(const Interrupt& interrupt) {
  take_more_terms();
  const std::vector<Entry> wanted = is_done() ? std::vector<Entry>() : entries_of_taken_terms();
  std::vector<Match> matches;
  std::vector<size_t> run_bounds{0};
  for (uint32_t number = 0; number < postings_.lists.size(); ++number) {
    interrupt.check();
    PostingList& list = postings_.lists[number];
    std::vector<Entry> entries;
    terms_[list.term].is_taken ? entries.swap(list.entries)
                               : extract(list.entries, wanted, entries);
    if (!entries.empty()) {
      score(number, entries, matches);
      run_bounds.push_back(matches.size());
    }
  }
  merge_runs(matches.data(), run_bounds);
  sum_repeats(matches);
  std::erase_if(matches, [&](const Match& match) {
    return std::ranges::binary_search(postings_.excluded, match.entry.id(), {}, &Entry::id);
  });
  return matches;
}

void Scorer::take_more_terms() {
  const double most = search_.order == Search::Order::kSearchScore
                          ? std::max(kDocumentsOfFirstRound, kGrowthOfRounds * taken_documents_)
                          : INFINITY;
  for (const size_t first = next_term_; !is_done(); ++next_term_) {
    const size_t term = terms_by_rarity_[next_term_];
    const double documents = postings_.documents_with_term[term];
    if (next_term_ > first && taken_documents_ + documents > most) {
      break;
    }
    taken_documents_ += documents;
    terms_[term].is_taken = true;
  }
  ceiling_ = 0;
  for (const size_t term : std::span(terms_by_rarity_).subspan(next_term_)) {
    ceiling_ += Bm25::ceiling(terms_[term].rarity);
  }
}

std::vector<Entry> Scorer::entries_of_taken_terms() const {
  std::vector<Entry> entries;
  for (const PostingList& list : postings_.lists) {
    if (terms_[list.term].is_taken) {
      entries.append_range(list.entries);
    }
  }
  if (!std::ranges::is_sorted(entries)) {
    std::ranges::stable_sort(entries);
  }
  return entries;
}

void Scorer::score(uint32_t list, std::span<const Entry> entries,
                   std::vector<Match>& matches) const {
  const PostingList& source = postings_.lists[list];
  const Term& term = terms_[source.term];
  Match match = score(source.occurrences, term);
  for (const Entry entry : entries) {
    if (source.occurrences.empty()) {
      const Occurrence occurrence = tags_.unpack(entry.tag());
      match = score({&occurrence, 1}, term);
    }
    match.entry = entry;
    match.list = list;
    matches.push_back(match);
  }
}

Match Scorer::score(std::span<const Occurrence> occurrences, const Term& term) const {
  Match match;
  double frequency = 0;
  for (const Occurrence occurrence : occurrences) {
    const double weight = search_.spec.fields.at(occurrence.field).weight;
    match.text_score += text_score(occurrence, weight);
    frequency += postings_.bm25 ? postings_.bm25->frequency(occurrence, weight) : 0;
  }
  match.search_score = postings_.bm25 ? Bm25::score(term.rarity, frequency) : 0;
  return match;
}

}  // namespace sheaf::index::text
