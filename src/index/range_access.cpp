#include "index/range_access.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>

#include "storage/record_cursor.h"

namespace sheaf::index {
namespace {

/// Each walk costs a seek before the first result.
constexpr size_t kMostMergedWalks = 200;

std::string whole_key(bson::View values, std::span<const RangeAccess::Column> columns,
                      const bson::Collator* collator) {
  std::string key;
  for (const bson::Field field : values) {
    bson::append_key(key, field.value, collator, columns.front().field->direction);
    columns = columns.subspan(1);
  }
  return key;
}

}  // namespace

class RangeAccess::RangeReader : public Reader {
 public:
  RangeReader(const RangeAccess& access, bool cover)
      : access_(access),
        cover_(cover),
        may_repeat_(access.shape_.multikey && access.only_key_.empty()) {}

  bool read(Reading& reading, size_t wanted, std::vector<Hit>& hits) override {
    // Keys that only repeat a record count too, so that each call does a bounded amount of work.
    for (size_t steps = 0; steps < wanted && advance(reading); ++steps) {
      ++reading.keys_examined;
      const storage::Entry entry = walk_->cursor().entry();
      if (!may_repeat_ || is_new(entry.id())) {
        hits.push_back({cover_ ? covering_document(reading, entry) : bson::View(), entry.id()});
      }
    }
    collect_counts(reading);
    return !finished_;
  }

  std::optional<uint64_t> count(Reading& reading) override {
    if (started_ || access_.backward_ || access_.skips_repeats) {
      return std::nullopt;
    }
    uint64_t total = 0;
    std::vector<storage::Entry> entries;
    for (bool more = advance(reading); more; more = walk_->next_key()) {
      reading.interrupt.check();
      if (may_repeat_) {
        entries.clear();
        walk_->cursor().read_key(entries);
        total += std::ranges::count_if(entries, [&](auto entry) { return is_new(entry.id()); });
      } else {
        total += walk_->cursor().count();
      }
      reading.keys_examined += may_repeat_ ? entries.size() : 1;
    }
    collect_counts(reading);
    finished_ = true;
    return total;
  }

  void suspend() override {
    if (walk_ && !finished_) {
      last_key_ = walk_->cursor().key();
      last_entry_ = walk_->cursor().entry();
    }
    walk_.reset();
    documents_.reset();
  }

 private:
  friend class MergingReader;

  bool advance(const Reading& reading) {
    if (finished_) {
      return false;
    }
    if (walk_) {
      const size_t repeated = access_.skips_repeats ? repeated_prefix() : 0;
      finished_ = !(repeated > 0 ? walk_->skip_prefix(repeated) : walk_->next());
    } else {
      walk_.emplace(reading.transaction, access_.state_.entries, access_.ranges_, access_.backward_,
                    access_.only_key_);
      finished_ = !(std::exchange(started_, true) ? walk_->resume_after(last_key_, last_entry_)
                                                  : walk_->start());
    }
    return !finished_;
  }

  void collect_counts(Reading& reading) {
    if (walk_) {
      reading.seeks += std::exchange(walk_->seeks, 0);
      reading.keys_examined += std::exchange(walk_->keys_skipped, 0);
    }
  }

  bool is_new(storage::RecordId id) {
    uint64_t& word = seen_[id.value / 64];
    const uint64_t bit = uint64_t{1} << id.value % 64;
    return (std::exchange(word, word | bit) & bit) == 0;
  }

  /// How many bytes of this key hold the distinct value and what is before it. It is 0 if the value
  /// is null or undefined, as those keys also stand for documents that have no value to give.
  size_t repeated_prefix() {
    const std::string_view key = walk_->cursor().key();
    size_t start = 0;
    size_t end = 0;
    for (size_t column = 0; column <= access_.distinct_column_; ++column) {
      start = end;
      end += bson::key_length(key.substr(start), access_.columns_[column].field->direction);
    }
    const bool descending =
        access_.columns_[access_.distinct_column_].field->direction == bson::Direction::kDescending;
    const auto rank = static_cast<bson::Rank>(descending ? ~key[start] : key[start]);
    return rank == bson::Rank::kNull || rank == bson::Rank::kUndefined ? 0 : end;
  }

  bson::View covering_document(Reading& reading, storage::Entry entry) {
    if (entry.tag() == Keys::kFetchTag) {
      return fetch(reading, entry.id());
    }
    builder_.clear();
    std::string_view key = walk_->cursor().key();
    unsigned hints = entry.tag();
    for (const Column& column : access_.columns_) {
      const KeyField& field = *column.field;
      const std::string_view bytes = key.substr(0, bson::key_length(key, field.direction));
      const unsigned hint = std::exchange(hints, hints >> 2) & 3;
      key.remove_prefix(bytes.size());
      if (hint == kAbsentHint || !field.word.empty()) {
        continue;
      }
      const bson::Value value =
          bson::decode_key(bytes, static_cast<bson::KeyHint>(hint), field.direction, reading.arena);
      if (field.path.size() == 1) {
        builder_.append(field.path.dotted(), value);
      } else {
        const bson::View before = builder_.finish(reading.arena);
        builder_.clear();
        field.path.write_with(before, value, builder_);
      }
    }
    return builder_.finish(reading.arena);
  }

  bson::View fetch(Reading& reading, storage::RecordId id) {
    if (!documents_) {
      documents_.emplace(reading.transaction, access_.state_.documents);
    }
    ++reading.documents_examined;
    return bson::View(documents_->get(id).verified_payload().data());
  }

  const RangeAccess& access_;
  bool cover_;
  bool may_repeat_;
  bool started_ = false;
  bool finished_ = false;
  std::optional<RangeWalk> walk_;
  std::optional<storage::RecordCursor> documents_;
  std::string last_key_;
  storage::Entry last_entry_;
  /// A bitmap of the ids given so far, by 64 at a time, which suits both few and many.
  absl::flat_hash_map<uint64_t, uint64_t> seen_;
  bson::Builder builder_;
};

/// Each reader in the heap stands on an entry that has not been given yet.
class RangeAccess::MergingReader : public Reader {
 public:
  MergingReader(const RangeAccess& access, bool cover) : access_(access), cover_(cover) {
    for (const RangeAccess& part : access.parts_) {
      behind_.push_back(&readers_.emplace_back(part, cover));
    }
  }

  bool read(Reading& reading, size_t wanted, std::vector<Hit>& hits) override {
    for (size_t steps = 0; steps < wanted && catch_up(reading); ++steps) {
      std::ranges::pop_heap(heap_, comes_later());
      RangeReader& reader = *behind_.emplace_back(heap_.back().reader);
      const storage::Entry entry = heap_.back().entry;
      heap_.pop_back();
      // The first reader's bitmap serves for all.
      if (!access_.shape_.multikey || readers_.front().is_new(entry.id())) {
        hits.push_back(
            {cover_ ? reader.covering_document(reading, entry) : bson::View(), entry.id()});
      }
    }
    return !heap_.empty() || !behind_.empty();
  }

  void suspend() override {
    std::ranges::for_each(readers_, &RangeReader::suspend);
    // Resuming after the neighbouring id finds the same entry again, if it is still there.
    for (const Head& head : std::exchange(heap_, {})) {
      head.reader->last_entry_ = {{head.entry.id().value + (access_.backward_ ? 1 : -1)}, 0};
      behind_.push_back(head.reader);
    }
  }

 private:
  struct Head {
    /// What follows the columns that tell the walks apart.
    std::string_view rest_of_key;
    storage::Entry entry;
    RangeReader* reader;
  };

  struct ComesLater {
    bool backward;

    bool operator()(const Head& left, const Head& right) const {
      const auto order =
          std::tie(left.rest_of_key, left.entry) <=> std::tie(right.rest_of_key, right.entry);
      return backward ? order < 0 : order > 0;
    }
  };

  ComesLater comes_later() const { return {access_.backward_}; }

  /// Moves on the readers whose entry has been given, and says whether any entry is left.
  bool catch_up(Reading& reading) {
    for (RangeReader* reader : behind_) {
      if (reader->advance(reading)) {
        ++reading.keys_examined;
        std::string_view key = reader->walk_->cursor().key();
        for (const Column& column : std::span(access_.columns_).first(access_.merged_columns_)) {
          key.remove_prefix(bson::key_length(key, column.field->direction));
        }
        heap_.push_back({key, reader->walk_->cursor().entry(), reader});
        std::ranges::push_heap(heap_, comes_later());
      }
      reader->collect_counts(reading);
    }
    behind_.clear();
    return !heap_.empty();
  }

  const RangeAccess& access_;
  bool cover_;
  std::deque<RangeReader> readers_;
  std::vector<Head> heap_;
  std::vector<RangeReader*> behind_;
};

RangeAccess::RangeAccess(const IndexState& state, std::vector<Column> columns, Shape shape)
    : state_(state), columns_(std::move(columns)), shape_(shape) {
  size_t bounded = columns_.size();
  while (bounded > 1 && !columns_[bounded - 1].values) {
    --bounded;
  }
  for (const Column& column : std::span(columns_).first(bounded)) {
    ranges_.add_field(column.values ? *column.values : IntervalSet::everything(),
                      column.field->direction);
  }
  if (std::ranges::all_of(columns_, [&](const Column& column) { return is_fixed(column); })) {
    for (const KeyRanges::Field& field : ranges_.fields()) {
      only_key_.append(field.ranges.front().begin);
    }
    is_point = true;
  }
}

void RangeAccess::restrict_to(bson::View min, bson::View max, const bson::Collator* collator) {
  min_ = min;
  max_ = max;
  std::string begin = whole_key(min, columns_, collator);
  std::string end = max.empty() ? "\xFF" : whole_key(max, columns_, collator);
  if (begin >= end) {
    fail(Code{51175}, "min() must come before max() in the order of the index");
  }
  ranges_ = {};
  ranges_.add_whole_range(std::move(begin), std::move(end));
}

void RangeAccess::try_order(const expr::SortOrder& order) {
  if (!try_walking_in_order(order)) {
    try_merging(order);
  }
}

void RangeAccess::try_merging(const expr::SortOrder& order) {
  std::vector<std::vector<Column>> parts{columns_};
  for (size_t position = 0; position + 1 < columns_.size() && !gives_order; ++position) {
    const Column& column = columns_[position];
    const auto sorts_by_it = [&](const expr::SortOrder::Part& part) {
      return part.path.dotted() == column.field->path.dotted();
    };
    if (!column.values || column.values->intervals().empty() || !column.values->has_only_points() ||
        parts.size() * column.values->intervals().size() > kMostMergedWalks ||
        (!is_fixed(column) && std::ranges::any_of(order.parts(), sorts_by_it))) {
      return;
    }
    for (const std::vector<Column>& wider : std::exchange(parts, {})) {
      for (const Interval& point : column.values->intervals()) {
        parts.emplace_back(wider)[position].values = IntervalSet(point);
      }
    }
    if (RangeAccess first(state_, parts.front(), shape_); first.try_walking_in_order(order)) {
      gives_order = true;
      backward_ = first.backward_;
      merged_columns_ = position + 1;
    }
  }
  for (size_t part = 0; gives_order && part < parts.size(); ++part) {
    parts_.emplace_back(state_, std::move(parts[part]), shape_).backward_ = backward_;
  }
}

bool RangeAccess::try_walking_in_order(const expr::SortOrder& order) {
  std::optional<bool> backward;
  auto column = columns_.begin();
  for (const expr::SortOrder::Part& part : order.parts()) {
    const auto sorts_part = [&](const Column& candidate) {
      return candidate.sortable && !part.metadata &&
             candidate.field->path.dotted() == part.path.dotted();
    };
    if (std::ranges::any_of(columns_,
                            [&](const Column& any) { return is_fixed(any) && sorts_part(any); })) {
      continue;
    }
    column =
        std::find_if(column, columns_.end(), [&](const Column& next) { return !is_fixed(next); });
    if (column == columns_.end() || !sorts_part(*column)) {
      return false;
    }
    const bool opposite = column->field->direction != part.direction;
    if (backward.value_or(opposite) != opposite) {
      return false;
    }
    backward = opposite;
    ++column;
  }
  gives_order = true;
  backward_ = backward.value_or(false);
  return true;
}

void RangeAccess::try_skipping(std::string_view path) {
  for (size_t column = 0; column < columns_.size() && !skips_repeats; ++column) {
    const KeyField& field = *columns_[column].field;
    distinct_column_ = column;
    skips_repeats = field.path.dotted() == path && field.word.empty();
    if (!is_fixed(columns_[column])) {
      return;
    }
  }
}

Probe RangeAccess::probe(const storage::Transaction& transaction, size_t budget) const {
  RangeWalk walk(transaction, state_.entries, ranges_, false, only_key_);
  Probe probe;
  size_t keys = 0;
  bool more = walk.start();
  for (; more && keys + walk.keys_skipped < budget; more = walk.next_key()) {
    ++keys;
    probe.hits += skips_repeats ? 1 : static_cast<double>(walk.cursor().count());
  }
  probe.keys = probe.hits + static_cast<double>(walk.keys_skipped);
  probe.seeks = static_cast<double>(walk.seeks) + (skips_repeats ? probe.hits : 0);
  probe.complete = !more;
  return probe;
}

std::unique_ptr<Reader> RangeAccess::open(bool cover) const {
  if (!parts_.empty()) {
    return std::make_unique<MergingReader>(*this, cover);
  }
  return std::make_unique<RangeReader>(*this, cover);
}

bool RangeAccess::covers(std::string_view path) const {
  return shape_.tagged && !shape_.multikey &&
         std::ranges::any_of(columns_, [&](const Column& column) {
           return column.field->word.empty() && column.field->path.dotted() == path;
         });
}

void RangeAccess::describe(bson::Builder& stage) const {
  if (!parts_.empty()) {
    stage.append("mergedWalks", static_cast<int32_t>(parts_.size()));
  }
  stage.append("direction", backward_ ? "backward" : "forward").open_document("indexBounds");
  if (!min_.empty() || !max_.empty()) {
    stage.append("startKey", min_).append("endKey", max_).close();
    return;
  }
  for (const Column& column : columns_) {
    const bool reversed = backward_ != (column.field->direction == bson::Direction::kDescending);
    const auto intervals = (column.values ? *column.values : IntervalSet::everything()).intervals();
    stage.open_array(column.field->path.dotted());
    for (size_t index = 0; index < intervals.size(); ++index) {
      stage.push(intervals[reversed ? intervals.size() - 1 - index : index].to_string(reversed));
    }
    stage.close();
  }
  stage.close();
}

}  // namespace sheaf::index
