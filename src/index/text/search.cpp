#include "index/text/search.h"

#include <algorithm>

#include "index/text/scorer.h"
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

class PostingReader {
 public:
  PostingReader(const Search& search, Reading& reading)
      : search_(search), reading_(reading), cursor_(reading.transaction, search.state.entries) {}

  Postings read() && {
    if (search_.needs_search_score) {
      read_field_lengths(postings_.bm25.emplace(search_.spec.fields.size()));
    }
    for (const std::string& term : search_.query.index_terms()) {
      read_term(term, false);
    }
    for_each_completion(search_, cursor_, [&](std::string_view term) {
      read_term(term, false);
      return true;
    });
    for (const std::string& term : search_.query.doubtful_terms()) {
      read_term(term, true);
    }
    read_excluded();
    return std::move(postings_);
  }

 private:
  void read_field_lengths(Bm25& bm25) {
    const std::string start = start_of_term(search_, "");
    for_each_key(cursor_, start, [&] {
      invariant(cursor_.key().size() == start.size() + sizeof(FieldLength),
                "a length key is whole");
      bm25.count_fields(load<FieldLength>(cursor_.key().data() + start.size()),
                        static_cast<double>(cursor_.count()));
      return true;
    });
  }

  void read_term(std::string_view term, bool doubtful) {
    const std::string start = start_of_term(search_, term);
    double documents = 0;
    ++reading_.seeks;
    for_each_key(cursor_, start, [&] {
      reading_.interrupt.check();
      documents += static_cast<double>(cursor_.count());
      std::string_view rest = cursor_.key().substr(start.size());
      if (pass_trailing_keys(rest)) {
        read_list(rest, doubtful);
      }
      return true;
    });
    postings_.documents_with_term.push_back(documents);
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

  /// `occurrences` is the end of the cursor's key.
  void read_list(std::string_view occurrences, bool doubtful) {
    PostingList& list = postings_.lists.emplace_back(
        PostingList{std::string(cursor_.key()), postings_.documents_with_term.size()});
    for (; occurrences.size() >= sizeof(Occurrence);
         occurrences.remove_prefix(sizeof(Occurrence))) {
      list.occurrences.push_back(load<Occurrence>(occurrences.data()));
    }
    list.entries.reserve(cursor_.count());
    cursor_.read_key(list.entries);
    reading_.keys_examined += list.entries.size();
    if (doubtful) {
      remove_entries_without_prefix(list.entries);
    }
  }

  void remove_entries_without_prefix(std::vector<Entry>& entries) {
    storage::RecordCursor documents(reading_.transaction, search_.state.documents);
    reading_.documents_examined += entries.size();
    std::erase_if(entries, [&](Entry entry) {
      reading_.interrupt.check();
      return !search_.query.has_prefixed_word(
          bson::View(documents.get(entry.id()).verified_payload().data()));
    });
  }

  void read_excluded() {
    for (const std::string& term : search_.query.excluded_terms()) {
      ++reading_.seeks;
      for_each_key(cursor_, start_of_term(search_, term), [&] {
        reading_.interrupt.check();
        cursor_.read_key(postings_.excluded);
        return true;
      });
    }
    reading_.keys_examined += postings_.excluded.size();
    std::ranges::stable_sort(postings_.excluded);
  }

  const Search& search_;
  Reading& reading_;
  EntryCursor cursor_;
  Postings postings_;
};

/// Reads every posting at the first call. For an order it keeps the matches in a heap, so that the
/// best few cost no sort of the rest.
class MatchReader : public Reader {
 public:
  explicit MatchReader(const Search& search)
      : search_(search),
        is_worse_{search.order == Search::Order::kTextScore ? &Match::text_score
                                                            : &Match::search_score} {}

  bool read(Reading& reading, size_t wanted, std::vector<Hit>& hits) override {
    std::optional<EntryCursor> cursor;
    if (may_be_stale_) {
      cursor.emplace(reading.transaction, search_.state.entries);
    }
    while (wanted > 0 && settle_next(reading)) {
      const Match match = take_next();
      if (!cursor || (cursor->seek_exact(scorer_->key_of(match), match.entry) &&
                      cursor->entry() == match.entry)) {
        const double search_score = search_.needs_search_score ? match.search_score : -1;
        hits.push_back({.id = match.entry.id(), .metadata = {match.text_score, search_score}});
        --wanted;
      }
    }
    return !matches_.empty() || !scorer_ || !scorer_->is_done();
  }

  std::optional<uint64_t> count(Reading& reading) override {
    if (may_be_stale_ || search_.query.needs_confirmation()) {
      return std::nullopt;
    }
    uint64_t count = 0;
    while (settle_next(reading)) {
      count += std::exchange(matches_, {}).size();
    }
    return count;
  }

  void suspend() override { may_be_stale_ = scorer_.has_value(); }

 private:
  struct IsWorse {
    double Match::* score;

    bool operator()(const Match& left, const Match& right) const {
      return left.*score != right.*score ? left.*score < right.*score
                                         : right.entry.id() < left.entry.id();
    }
  };

  /// Scores until no unscored match can come before the next one, and says whether there is one.
  bool settle_next(Reading& reading) {
    if (!scorer_) {
      scorer_.emplace(search_, PostingReader(search_, reading).read());
    }
    while (!scorer_->is_done() &&
           (matches_.empty() || matches_.front().search_score < scorer_->ceiling())) {
      std::vector<Match> more = scorer_->score_more(reading.interrupt);
      more.append_range(matches_);
      matches_ = std::move(more);
      if (search_.order == Search::Order::kRecord) {
        std::ranges::reverse(matches_);
      } else {
        std::ranges::make_heap(matches_, is_worse_);
      }
    }
    return !matches_.empty();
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
  std::optional<Scorer> scorer_;
  std::vector<Match> matches_;
  /// Whether writes may have removed a match since it was read.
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
