#include "index/text/search.h"

#include <algorithm>
#include <cmath>

#include "index/text/postings.h"
#include "storage/entry_cursor.h"
#include "storage/record_cursor.h"

namespace sheaf::index::text {
namespace {

using storage::Entry;
using storage::EntryCursor;

/// Visits the keys that start with `start`, with `cursor` on each, for as long as `visit` is true.
void for_each_key(EntryCursor& cursor, std::string_view start, FunctionRef<bool()> visit) {
  bool more = cursor.seek(start);
  while (more && cursor.key().starts_with(start) && visit()) {
    more = cursor.next_key();
  }
}

std::string start_of_term(const Search& search, std::string_view term) {
  return std::string(search.leading_key).append(term).append(1, '\0');
}

/// Visits the stored terms that start with the query's prefix, for as long as `visit` is true.
void for_each_completion(const Search& search, EntryCursor& cursor,
                         FunctionRef<bool(std::string_view)> visit) {
  if (search.query.prefix().empty()) {
    return;
  }
  const std::string start = search.leading_key + search.query.prefix();
  for (std::string from = start; cursor.seek(from) && cursor.key().starts_with(start);) {
    from = cursor.key().substr(0, cursor.key().find('\0', start.size()));
    const std::string_view term = std::string_view(from).substr(search.leading_key.size());
    if (!std::ranges::binary_search(search.query.index_terms(), term) && !visit(term)) {
      return;
    }
    from.push_back('\1');
  }
}

/// MongoDB's formula: each repeat counts half as much as the one before, and a term counts more
/// the larger its share of the string is.
double text_score(Occurrence occurrence, double weight) {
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
  Bm25(const Search& search, EntryCursor& cursor) : average_lengths_(search.spec.fields.size()) {
    std::vector<double> strings(average_lengths_.size());
    const std::string start = start_of_term(search, "");
    for_each_key(cursor, start, [&] {
      invariant(cursor.key().size() == start.size() + sizeof(FieldLength), "a length key is whole");
      const auto length = load<FieldLength>(cursor.key().data() + start.size());
      const auto count = static_cast<double>(cursor.count());
      documents_ += count * length.documents;
      strings.at(length.field) += count * length.strings;
      average_lengths_.at(length.field) += count * length.terms;
      return true;
    });
    for (size_t field = 0; field < strings.size(); ++field) {
      average_lengths_[field] /= std::max(strings[field], 1.0);
    }
  }

  double frequency(Occurrence occurrence, double weight) const {
    const double relative_length =
        std::max(occurrence.length, 1U) / average_lengths_[occurrence.field];
    return weight * occurrence.count / (1 - kLengthEffect + kLengthEffect * relative_length);
  }

  double rarity(double documents_with_term) const {
    return std::log1p((documents_ - documents_with_term + 0.5) / (documents_with_term + 0.5));
  }

  static double saturate(double frequency) {
    return frequency * (kSaturation + 1) / (frequency + kSaturation);
  }

 private:
  /// The customary k1 and b.
  static constexpr double kSaturation = 1.2;
  static constexpr double kLengthEffect = 0.75;

  double documents_ = 0;
  std::vector<double> average_lengths_;
};

struct Match {
  Entry entry;
  double text_score = 0;
  double search_score = 0;
  /// Which of the keys that were read holds `entry`.
  uint32_t key = 0;
};

bool has_lower_id(const Match& left, const Match& right) {
  return left.entry.id() < right.entry.id();
}

/// Reads the postings of a search, and scores them.
class MatchCollector {
 public:
  MatchCollector(const Search& search, Reading& reading, std::vector<std::string>& keys)
      : search_(search),
        reading_(reading),
        keys_(keys),
        cursor_(reading.transaction, search.state.entries),
        tags_(search.spec) {
    if (search.needs_search_score) {
      bm25_.emplace(search, cursor_);
    }
  }

  /// In the order of their ids.
  std::vector<Match> collect() {
    for (const std::string& term : search_.query.index_terms()) {
      add_term(term, false);
    }
    for_each_completion(search_, cursor_, [&](std::string_view term) {
      add_term(term, false);
      return true;
    });
    for (const std::string& term : search_.query.doubtful_terms()) {
      add_term(term, true);
    }
    merge_runs(0, run_ends_.size());
    sum_repeats();
    remove_excluded();
    return std::move(matches_);
  }

 private:
  void add_term(std::string_view term, bool doubtful) {
    const size_t first = matches_.size();
    const std::string start = start_of_term(search_, term);
    double documents = 0;
    ++reading_.seeks;
    for_each_key(cursor_, start, [&] {
      reading_.interrupt.check();
      documents += bm25_ ? static_cast<double>(cursor_.count()) : 0;
      std::string_view rest = cursor_.key().substr(start.size());
      if (pass_trailing_keys(rest)) {
        add_key(rest, doubtful);
      }
      return true;
    });
    if (bm25_) {
      const double rarity = bm25_->rarity(documents);
      for (Match& match : std::span(matches_).subspan(first)) {
        match.search_score = rarity * Bm25::saturate(match.search_score);
      }
    }
  }

  /// Takes the trailing fields off the front of `rest`, and says whether they are within bounds.
  bool pass_trailing_keys(std::string_view& rest) const {
    for (const std::optional<IntervalSet>& bounds : search_.trailing_bounds) {
      const std::string_view key =
          rest.substr(0, bson::key_length(rest, bson::Direction::kAscending));
      rest.remove_prefix(key.size());
      const auto is_passed = [&](const Edge& edge) {
        return edge.after ? key > edge.key : key >= edge.key;
      };
      if (bounds) {
        const auto interval =
            std::ranges::partition_point(bounds->intervals(), is_passed, &Interval::high);
        if (interval == bounds->intervals().end() || !is_passed(interval->low)) {
          return false;
        }
      }
    }
    return true;
  }

  /// `occurrences` is the end of the cursor's key: empty if the entries' tags hold them.
  void add_key(std::string_view occurrences, bool doubtful) {
    Match shared{.key = static_cast<uint32_t>(keys_.size())};
    const bool tagged = occurrences.empty();
    for (; occurrences.size() >= sizeof(Occurrence);
         occurrences.remove_prefix(sizeof(Occurrence))) {
      add_score(shared, load<Occurrence>(occurrences.data()));
    }
    keys_.emplace_back(cursor_.key());
    entries_.clear();
    cursor_.read_key(entries_);
    reading_.keys_examined += entries_.size();
    if (doubtful) {
      remove_entries_without_prefix();
    }
    for (const Entry entry : entries_) {
      Match& match = matches_.emplace_back(shared);
      match.entry = entry;
      if (tagged) {
        add_score(match, tags_.unpack(entry.tag()));
      }
    }
    run_ends_.push_back(matches_.size());
  }

  void add_score(Match& match, Occurrence occurrence) const {
    const double weight = search_.spec.fields.at(occurrence.field).weight;
    match.text_score += text_score(occurrence, weight);
    match.search_score += bm25_ ? bm25_->frequency(occurrence, weight) : 0;
  }

  void remove_entries_without_prefix() {
    storage::RecordCursor documents(reading_.transaction, search_.state.documents);
    reading_.documents_examined += entries_.size();
    std::erase_if(entries_, [&](Entry entry) {
      reading_.interrupt.check();
      return !search_.query.has_prefixed_word(
          bson::View(documents.get(entry.id()).verified_payload().data()));
    });
  }

  /// Each key gave a sorted run. Halving by size moves a long run least often. The merges are
  /// stable, so that every document's scores are summed in the order of the terms.
  void merge_runs(size_t first, size_t last) {
    if (last - first < 2) {
      return;
    }
    const size_t begin = first == 0 ? 0 : run_ends_[first - 1];
    const size_t end = run_ends_[last - 1];
    const auto ends = std::span(run_ends_).subspan(first, last - first - 2);
    const size_t middle =
        first + 1 + (std::ranges::lower_bound(ends, (begin + end) / 2) - ends.begin());
    merge_runs(first, middle);
    merge_runs(middle, last);
    std::inplace_merge(
        matches_.data() + begin, matches_.data() + run_ends_[middle - 1], matches_.data() + end,
        [](const Match& left, const Match& right) { return has_lower_id(left, right); });
  }

  void sum_repeats() {
    size_t kept = 0;
    for (const Match& match : matches_) {
      if (kept > 0 && matches_[kept - 1].entry.id() == match.entry.id()) {
        matches_[kept - 1].text_score += match.text_score;
        matches_[kept - 1].search_score += match.search_score;
      } else {
        matches_[kept++] = match;
      }
    }
    matches_.resize(kept);
  }

  void remove_excluded() {
    entries_.clear();
    for (const std::string& term : search_.query.excluded_terms()) {
      ++reading_.seeks;
      for_each_key(cursor_, start_of_term(search_, term), [&] {
        reading_.interrupt.check();
        cursor_.read_key(entries_);
        return true;
      });
    }
    reading_.keys_examined += entries_.size();
    std::ranges::stable_sort(entries_);
    std::erase_if(matches_, [&](const Match& match) {
      return std::ranges::binary_search(entries_, match.entry.id(), {}, &Entry::id);
    });
  }

  const Search& search_;
  Reading& reading_;
  std::vector<std::string>& keys_;
  EntryCursor cursor_;
  OccurrenceTags tags_;
  std::optional<Bm25> bm25_;
  std::vector<Entry> entries_;
  std::vector<Match> matches_;
  std::vector<size_t> run_ends_;
};

/// Collects every match at the first call. For an order it keeps a heap, so that the best few cost
/// no sort of the rest.
class MatchReader : public Reader {
 public:
  explicit MatchReader(const Search& search)
      : search_(search),
        is_worse_{search.order == Search::Order::kTextScore ? &Match::text_score
                                                            : &Match::search_score} {}

  bool read(Reading& reading, size_t wanted, std::vector<Hit>& hits) override {
    start(reading);
    std::optional<EntryCursor> cursor;
    if (may_be_stale_) {
      cursor.emplace(reading.transaction, search_.state.entries);
    }
    while (wanted > 0 && !matches_.empty()) {
      const Match match = take_next();
      if (!cursor ||
          (cursor->seek_exact(keys_[match.key], match.entry) && cursor->entry() == match.entry)) {
        const double search_score = search_.needs_search_score ? match.search_score : -1;
        hits.push_back({.id = match.entry.id(), .metadata = {match.text_score, search_score}});
        --wanted;
      }
    }
    return !matches_.empty();
  }

  std::optional<uint64_t> count(Reading& reading) override {
    if (may_be_stale_ || search_.query.needs_confirmation()) {
      return std::nullopt;
    }
    start(reading);
    return std::exchange(matches_, {}).size();
  }

  void suspend() override { may_be_stale_ = started_; }

 private:
  struct IsWorse {
    double Match::* score;

    bool operator()(const Match& left, const Match& right) const {
      return left.*score != right.*score ? left.*score < right.*score : has_lower_id(right, left);
    }
  };

  void start(Reading& reading) {
    if (std::exchange(started_, true)) {
      return;
    }
    matches_ = MatchCollector(search_, reading, keys_).collect();
    if (search_.order == Search::Order::kRecord) {
      std::ranges::reverse(matches_);
    } else {
      std::ranges::make_heap(matches_, is_worse_);
    }
  }

  Match take_next() {
    if (search_.order != Search::Order::kRecord) {
      std::ranges::pop_heap(matches_, is_worse_);
    }
    const Match match = matches_.back();
    matches_.pop_back();
    return match;
  }

  const Search& search_;
  IsWorse is_worse_;
  std::vector<std::string> keys_;
  std::vector<Match> matches_;
  bool started_ = false;
  /// Whether writes may have removed a match since it was collected.
  bool may_be_stale_ = false;
};

}  // namespace

Probe Search::probe(const storage::Transaction& transaction, size_t budget) const {
  EntryCursor cursor(transaction, state.entries);
  Probe probe{.seeks = 0};
  size_t keys_seen = 0;
  const auto count_term = [&](std::string_view term) {
    ++probe.seeks;
    for_each_key(cursor, start_of_term(*this, term), [&] {
      probe.keys += static_cast<double>(cursor.count());
      return ++keys_seen < budget;
    });
    return keys_seen < budget;
  };
  std::ranges::for_each(query.index_terms(), count_term);
  for_each_completion(*this, cursor, count_term);
  probe.hits = probe.keys;
  probe.complete = keys_seen < budget;
  return probe;
}

std::unique_ptr<Reader> Search::open() const {
  return std::make_unique<MatchReader>(*this);
}

}  // namespace sheaf::index::text
