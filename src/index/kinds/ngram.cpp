// `{title: "ngram"}`: for each gram, the records that have it. A regex is answered by the records
// that have every gram of its required literals, which the filter then rechecks.

#include <absl/container/flat_hash_set.h>

#include <numeric>

#include "index/index_kind.h"
#include "index/text_terms.h"
#include "storage/entry_cursor.h"
#include "storage/record_cursor.h"

namespace sheaf::index {
namespace {

using storage::Entry;
using Grams = Requirement<std::string>;
using Entries = std::vector<Entry>;

/// Entries are read a page at a time: about this many cost as much as one step of a cursor.
constexpr size_t kEntriesPerStep = 8;
/// Checking a candidate against its document costs about as much as reading this many entries.
constexpr size_t kEntriesPerCandidate = 200;
/// Past this many grams, a document's repeats are dropped before they count against its limit.
constexpr size_t kGramsBeforeSifting = 4096;

/// One evaluation of a requirement, in one transaction.
class GramSearch {
 public:
  GramSearch(const storage::Transaction& transaction, const IndexState& state,
             const Interrupt& interrupt)
      : cursor_(transaction, state.entries), interrupt_(interrupt) {}

  /// No more records than this satisfy `grams`.
  size_t bound(const Grams& grams) {
    const std::vector<Operand> operands = operands_of(grams);
    if (grams.needs_all) {
      return operands.front().bound;
    }
    return std::transform_reduce(operands.begin(), operands.end(), size_t{0}, std::plus(),
                                 std::mem_fn(&Operand::bound));
  }

  /// A sorted superset of the records that satisfy `grams`.
  Entries find(const Grams& grams) { return grams.needs_all ? find_all(grams) : find_any(grams); }

  uint64_t entries_read = 0;
  uint64_t seeks = 0;

 private:
  /// A gram, or else a part.
  struct Operand {
    size_t bound;
    std::string_view gram;
    const Grams* part;
  };

  /// The rarest first.
  std::vector<Operand> operands_of(const Grams& grams) {
    std::vector<Operand> operands;
    operands.reserve(grams.size());
    for (const std::string& gram : grams.terms) {
      operands.push_back({cursor_.seek_exact(gram) ? cursor_.count() : 0, gram, nullptr});
    }
    for (const Grams& part : grams.parts) {
      operands.push_back({bound(part), {}, &part});
    }
    seeks += grams.terms.size();
    std::ranges::stable_sort(operands, {}, &Operand::bound);
    return operands;
  }

  Entries read(const Operand& operand) {
    interrupt_.check();
    if (operand.part != nullptr) {
      return find(*operand.part);
    }
    Entries entries;
    entries.reserve(operand.bound);
    if (operand.bound > 0 && cursor_.seek_exact(operand.gram)) {
      cursor_.read_key(entries);
    }
    entries_read += entries.size();
    return entries;
  }

  Entries find_all(const Grams& grams) {
    const std::vector<Operand> operands = operands_of(grams);
    Entries found = read(operands.front());
    for (const Operand& operand : std::span(operands).subspan(1)) {
      if (operand.bound >= found.size() * kEntriesPerCandidate) {
        break;  // The recheck of so few is cheaper.
      }
      Entries common;
      std::ranges::set_intersection(found, read(operand), std::back_inserter(common));
      found = std::move(common);
    }
    return found;
  }

  Entries find_any(const Grams& grams) {
    Entries found;
    for (const Operand& operand : operands_of(grams)) {
      Entries more = read(operand);
      if (!found.empty()) {
        Entries both;
        std::ranges::set_union(found, more, std::back_inserter(both));
        more = std::move(both);
      }
      found = std::move(more);
    }
    return found;
  }

  storage::EntryCursor cursor_;
  const Interrupt& interrupt_;
};

class GramReader : public Reader {
 public:
  GramReader(const Grams& grams, const IndexState& state) : grams_(grams), state_(state) {}

  bool read(Reading& reading, size_t wanted, std::vector<Hit>& hits) override {
    if (!found_) {
      GramSearch search(reading.transaction, state_, reading.interrupt);
      found_ = search.find(grams_);
      reading.keys_examined += search.entries_read;
      reading.seeks += search.seeks;
    }
    storage::RecordCursor documents(reading.transaction, state_.documents);
    for (const size_t end = next_ + std::min(wanted, found_->size() - next_); next_ < end;
         ++next_) {
      const storage::RecordId id = (*found_)[next_].id();
      if (!may_be_outdated_ || documents.find(id)) {
        hits.push_back({.id = id});
      }
    }
    return next_ < found_->size();
  }

  void suspend() override { may_be_outdated_ = found_.has_value(); }

 private:
  const Grams& grams_;
  const IndexState& state_;
  std::optional<Entries> found_;
  size_t next_ = 0;
  bool may_be_outdated_ = false;
};

/// As `("ape" & "gra") | "fig"`.
std::string to_string(const Grams& grams) {
  std::string text;
  const auto add = [&](const std::string& operand) {
    text.append(text.empty() ? "" : grams.needs_all ? " & " : " | ").append(operand);
  };
  for (const std::string& gram : grams.terms) {
    if (gram != kOpaqueTerm) {
      add('"' + gram + '"');
    }
  }
  for (const Grams& part : grams.parts) {
    const bool alone = text.empty() && grams.parts.size() == 1;
    add(alone ? to_string(part) : '(' + to_string(part) + ')');
  }
  return text;
}

class GramAccess : public Access {
 public:
  GramAccess(const KeyField& field, const IndexState& state, TermSearch search)
      : field_(field), state_(state), grams_(std::move(search.terms)) {
    narrowing = std::move(search.narrowing);
    is_blocking = true;
  }

  Probe probe(const storage::Transaction& transaction, size_t budget) const override {
    const Interrupt never;
    GramSearch search(transaction, state_, never);
    const size_t bound = search.bound(grams_);
    const bool complete = bound / kEntriesPerStep <= budget;
    const size_t hits = complete ? search.find(grams_).size() : 0;
    return {.keys = static_cast<double>(complete ? search.entries_read : bound) / kEntriesPerStep,
            .hits = static_cast<double>(hits),
            .seeks = static_cast<double>(search.seeks),
            .complete = complete};
  }

  std::unique_ptr<Reader> open(bool /*cover*/) const override {
    return std::make_unique<GramReader>(grams_, state_);
  }

  void describe(bson::Builder& stage) const override {
    stage.append("direction", "forward").open_document("indexBounds");
    stage.open_array(field_.path.dotted()).push(to_string(grams_)).close().close();
  }

 private:
  const KeyField& field_;
  const IndexState& state_;
  Grams grams_;
};

class GramIndex : public Index {
 public:
  explicit GramIndex(IndexSpec spec)
      : Index(std::move(spec)), field_(parse_key_pattern(this->spec().key).front()) {}

  void emit_keys(bson::View document, Keys& keys) const override {
    absl::flat_hash_set<std::string> seen;
    for_each_term(TermKind::kGram, field_, document, keys, [&](std::string_view gram) {
      if (keys.keys().size() < kGramsBeforeSifting || seen.emplace(std::string(gram)).second) {
        keys.add(gram, 0);
      }
    });
  }

  void offer(const Demand& demand, const IndexState& state, Offers& offers) const override {
    TermSearch search = required_terms(TermKind::kGram, field_, demand);
    if (!search.terms.is_trivial()) {
      offers.accesses.push_back(std::make_shared<GramAccess>(field_, state, std::move(search)));
    }
  }

  std::string reason_unused(const Demand& /*demand*/, const IndexState& /*state*/) const override {
    return reason_without_terms(TermKind::kGram, field_);
  }

  std::string key_version() const override { return term_version(); }

 private:
  KeyField field_;
};

}  // namespace

const IndexKind kNgramKind{.name = "ngram",
                           .normalize = normalize_single_field,
                           .make = make_as<GramIndex>,
                           .advice = IndexKind::Advice::kWhereKeysFail};

}  // namespace sheaf::index
