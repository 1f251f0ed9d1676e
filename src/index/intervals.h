#pragma once

#include <span>
#include <string>
#include <vector>

#include "bson/key.h"

namespace sheaf::index {

/// A place in the order of values: just before one value, or just after it.
struct Edge {
  std::string key;
  bool after = false;
  /// For explain.
  bson::OwnedValue value;

  Edge(bson::Value at, bool is_after, const bson::Collator* collator = nullptr)
      : key(bson::key_of(at, collator)), after(is_after), value(at) {}

  std::strong_ordering operator<=>(const Edge& other) const {
    const int order = key.compare(other.key);
    return order != 0 ? order <=> 0 : after <=> other.after;
  }
};

/// The values between two edges.
struct Interval {
  Edge low;
  Edge high;

  static Interval point(bson::Value value, const bson::Collator* collator = nullptr);
  static Interval closed(bson::Value low, bson::Value high);

  bool is_point() const { return low.key == high.key; }

  /// As explain writes it, `[2012, inf.0]`, or from its high end if `reversed`.
  std::string to_string(bool reversed) const;
};

/// A set of values: sorted intervals that are neither empty nor touching.
class IntervalSet {
 public:
  IntervalSet() = default;
  explicit IntervalSet(Interval interval);
  /// The union of any intervals.
  explicit IntervalSet(std::vector<Interval> intervals);
  static const IntervalSet& everything();

  std::span<const Interval> intervals() const { return intervals_; }
  bool is_everything() const;
  bool is_point() const { return intervals_.size() == 1 && intervals_.front().is_point(); }
  bool has_only_points() const;
  bool contains(bson::Value value) const;
  bool contains(const IntervalSet& other) const;

  IntervalSet united_with(const IntervalSet& other) const;
  IntervalSet intersected_with(const IntervalSet& other) const;
  IntervalSet complement() const;

 private:
  std::vector<Interval> intervals_;
};

}  // namespace sheaf::index
