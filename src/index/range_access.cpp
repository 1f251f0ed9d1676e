#include "index/range_access.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "storage/record_cursor.h"

namespace sheaf::index {
namespace {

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
      return;
    }
    const bool opposite = column->field->direction != part.direction;
    if (backward.value_or(opposite) != opposite) {
      return;
    }
    backward = opposite;
    ++column;
  }
  gives_order = true;
  backward_ = backward.value_or(false);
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
  return std::make_unique<RangeReader>(*this, cover);
}

bool RangeAccess::covers(std::string_view path) const {
  return shape_.tagged && !shape_.multikey &&
         std::ranges::any_of(columns_, [&](const Column& column) {
           return column.field->word.empty() && column.field->path.dotted() == path;
         });
}

void RangeAccess::describe(bson::Builder& stage) const {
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
