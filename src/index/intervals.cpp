#include "index/intervals.h"

#include <algorithm>

#include "base/error.h"
#include "bson/json.h"

namespace sheaf::index {

Interval Interval::point(bson::Value value, const bson::Collator* collator) {
  Edge low(value, false, collator);
  Edge high = low;
  high.after = true;
  return {std::move(low), std::move(high)};
}

Interval Interval::closed(bson::Value low, bson::Value high) {
  return {{low, false}, {high, true}};
}

std::string Interval::to_string(bool reversed) const {
  const Edge& first = reversed ? high : low;
  const Edge& last = reversed ? low : high;
  return fmt::format("{}{}, {}{}", first.after == reversed ? '[' : '(',
                     bson::to_display(first.value.get()), bson::to_display(last.value.get()),
                     last.after != reversed ? ']' : ')');
}

IntervalSet::IntervalSet(Interval interval) {
  if (interval.low < interval.high) {
    intervals_.push_back(std::move(interval));
  }
}

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  const auto by_low_edge = [](const Interval& left, const Interval& right) {
    return left.low < right.low;
  };
  if (!std::ranges::is_sorted(intervals, by_low_edge)) {
    std::ranges::sort(intervals, by_low_edge);
  }
  for (Interval& interval : intervals) {
    if (interval.low >= interval.high) {
      continue;
    }
    if (intervals_.empty() || intervals_.back().high < interval.low) {
      intervals_.push_back(std::move(interval));
    } else if (intervals_.back().high < interval.high) {
      intervals_.back().high = std::move(interval.high);
    }
  }
}

const IntervalSet& IntervalSet::everything() {
  static const IntervalSet all(Interval::closed(bson::Value::min_key(), bson::Value::max_key()));
  return all;
}

bool IntervalSet::is_everything() const {
  const Interval& all = everything().intervals_.front();
  return intervals_.size() == 1 && intervals_.front().low <= all.low &&
         intervals_.front().high >= all.high;
}

bool IntervalSet::has_only_points() const {
  return std::ranges::all_of(intervals_, &Interval::is_point);
}

bool IntervalSet::contains(bson::Value value) const {
  const Edge before(value, false);
  return std::ranges::any_of(intervals_, [&](const Interval& interval) {
    return interval.low <= before && before < interval.high;
  });
}

bool IntervalSet::contains(const IntervalSet& other) const {
  return other.intersected_with(complement()).intervals_.empty();
}

IntervalSet IntervalSet::united_with(const IntervalSet& other) const {
  std::vector<Interval> both = intervals_;
  both.append_range(other.intervals_);
  return IntervalSet(std::move(both));
}

IntervalSet IntervalSet::intersected_with(const IntervalSet& other) const {
  IntervalSet common;
  auto left = intervals_.begin();
  auto right = other.intervals_.begin();
  while (left != intervals_.end() && right != other.intervals_.end()) {
    const Edge& low = left->low < right->low ? right->low : left->low;
    const bool left_ends_first = left->high < right->high;
    const Edge& high = left_ends_first ? left->high : right->high;
    if (low < high) {
      common.intervals_.push_back({low, high});
    }
    ++(left_ends_first ? left : right);
  }
  return common;
}

IntervalSet IntervalSet::complement() const {
  const Interval& all = everything().intervals_.front();
  std::vector<Interval> gaps;
  const Edge* low = &all.low;
  for (const Interval& interval : intervals_) {
    gaps.push_back({*low, interval.low});
    low = &interval.high;
  }
  gaps.push_back({*low, all.high});
  return IntervalSet(std::move(gaps));
}

}  // namespace sheaf::index
