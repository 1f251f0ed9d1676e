#include "index/key_ranges.h"

#include <algorithm>

namespace sheaf::index {
namespace {

/// Appended to a prefix, it lies above all keys with that prefix: no value starts with this byte.
constexpr char kAfterPrefix = '\xFF';

std::string bytes_of(const Edge& edge, bool descending) {
  std::string bytes = edge.key;
  if (descending) {
    bson::invert_key(bytes);
  }
  if (edge.after != descending) {
    bytes.push_back(kAfterPrefix);
  }
  return bytes;
}

}  // namespace

void KeyRanges::add_field(const IntervalSet& values, bson::Direction direction) {
  const bool descending = direction == bson::Direction::kDescending;
  std::vector<Range>& ranges = fields_.emplace_back(Field{direction, {}}).ranges;
  ranges.reserve(values.intervals().size());
  for (const Interval& interval : values.intervals()) {
    ranges.push_back({bytes_of(descending ? interval.high : interval.low, descending),
                      bytes_of(descending ? interval.low : interval.high, descending),
                      interval.is_point()});
  }
  if (descending) {
    std::ranges::reverse(ranges);
  }
}

void KeyRanges::add_whole_range(std::string begin, std::string end) {
  fields_.push_back({bson::Direction::kAscending, {{std::move(begin), std::move(end)}}});
}

RangeWalk::RangeWalk(const storage::Transaction& transaction, storage::EntryTable table,
                     const KeyRanges& ranges, bool backward, std::string_view only_key)
    : cursor_(transaction, table),
      fields_(ranges.fields()),
      backward_(backward),
      only_key_(backward ? std::string_view() : only_key) {}

bool RangeWalk::start() {
  if (!only_key_.empty()) {
    ++seeks;
    return cursor_.seek_exact(only_key_);
  }
  if (std::ranges::any_of(fields_, [](const auto& field) { return field.ranges.empty(); })) {
    return false;
  }
  target_.clear();
  aim_at(0, backward_ ? &fields_.front().ranges.back() : &fields_.front().ranges.front());
  return settle(seek_target());
}

bool RangeWalk::resume_after(std::string_view key, storage::Entry entry) {
  ++seeks;
  const storage::Entry following(entry.id() + 1, 0);
  if (!only_key_.empty()) {
    return cursor_.seek_exact(key, following);
  }
  return settle(backward_ ? cursor_.seek_before(key, storage::Entry(entry.id(), 0))
                          : cursor_.seek(key, following));
}

bool RangeWalk::next() {
  return !only_key_.empty() ? cursor_.next_in_key()
                            : settle(backward_ ? cursor_.previous() : cursor_.next());
}

bool RangeWalk::next_key() {
  return only_key_.empty() && settle(cursor_.next_key());
}

bool RangeWalk::skip_prefix(size_t length) {
  target_.assign(cursor_.key().substr(0, length));
  if (!backward_) {
    target_.push_back(kAfterPrefix);
  }
  return only_key_.empty() && settle(seek_target());
}

bool RangeWalk::seek_target() {
  ++seeks;
  return backward_ ? cursor_.seek_before(target_) : cursor_.seek(target_);
}

void RangeWalk::aim_at(size_t field, const KeyRanges::Range* range) {
  for (; range->is_point && field + 1 < fields_.size(); ++field) {
    target_.append(range->begin);
    const std::vector<KeyRanges::Range>& next = fields_[field + 1].ranges;
    range = backward_ ? &next.back() : &next.front();
  }
  target_.append(backward_ ? range->end : range->begin);
}

bool RangeWalk::settle(bool positioned) {
  for (; positioned; positioned = seek_target()) {
    const std::string_view key = cursor_.key();
    if (!accepted_limit_.empty() && (backward_ ? key >= accepted_limit_ : key < accepted_limit_)) {
      return true;
    }
    const Verdict verdict = judge(key);
    if (verdict != Verdict::kSeek) {
      return verdict == Verdict::kInside;
    }
    ++keys_skipped;
  }
  return false;
}

RangeWalk::Verdict RangeWalk::judge(std::string_view key) {
  size_t offset = 0;
  for (size_t field = 0;; ++field) {
    const std::vector<KeyRanges::Range>& ranges = fields_[field].ranges;
    const std::string_view prefix = key.substr(0, offset);
    const std::string_view rest = key.substr(offset);
    const auto above = std::ranges::partition_point(
        ranges, [&](const KeyRanges::Range& range) { return range.end <= rest; });
    if (above != ranges.end() && above->begin <= rest) {
      if (field + 1 == fields_.size()) {
        accepted_limit_.assign(prefix).append(backward_ ? above->begin : above->end);
        return Verdict::kInside;
      }
      offset += bson::key_length(rest, fields_[field].direction);
      continue;
    }
    target_.assign(prefix);
    if (above != (backward_ ? ranges.begin() : ranges.end())) {
      aim_at(field, backward_ ? &*(above - 1) : &*above);
    } else if (field == 0) {
      return Verdict::kFinished;
    } else if (!backward_) {
      target_.push_back(kAfterPrefix);
    }
    return Verdict::kSeek;
  }
}

}  // namespace sheaf::index
