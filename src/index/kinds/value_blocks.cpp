// `{at: "minmax"}` and `{status: "set"}`: summaries that list keys. An item is a length byte and a
// key, cut to kKeyBytes. A summary is sorted items: for `set` each distinct one, and for `minmax`
// the least and the greatest of each type, so that a stray null does not spoil a range of dates.

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "base/limits.h"
#include "index/block_index.h"

namespace sheaf::index {
namespace {

constexpr size_t kKeyBytes = 64;
constexpr int64_t kDefaultMaxValues = 32;
constexpr std::string_view kMinMaxOptions[] = {"granularity"};
constexpr std::string_view kSetOptions[] = {"granularity", "maxValues"};

void append_item(std::string& items, std::string_view key) {
  key = key.substr(0, kKeyBytes);
  items.push_back(static_cast<char>(key.size()));
  items.append(key);
}

std::string_view take_item(std::string_view& items) {
  const std::string_view key = items.substr(1, static_cast<uint8_t>(items.front()));
  items.remove_prefix(1 + key.size());
  return key;
}

/// Compares the key of an edge with an item. One that was cut may stand for keys on either side of
/// an edge that it is a prefix of, which gives `if_unknown`.
bool is_before(const Edge& edge, std::string_view item, bool if_unknown) {
  if (item.size() == kKeyBytes && edge.key.starts_with(item)) {
    return if_unknown;
  }
  const int order = std::string_view(edge.key).compare(item);
  return order < 0 || (order == 0 && !edge.after);
}

bool overlaps(const IntervalSet& values, std::string_view least, std::string_view greatest) {
  const auto ends_too_early = [&](const Interval& one) {
    return is_before(one.high, least, false);
  };
  const auto first = std::ranges::partition_point(values.intervals(), ends_too_early);
  return first != values.intervals().end() && is_before(first->low, greatest, true);
}

/// A summary is a list of ranges of keys, which for a set are single keys.
class KeyListIndex : public BlockIndex {
 public:
  KeyListIndex(IndexSpec spec, bool has_pairs)
      : BlockIndex(std::move(spec)), has_pairs_(has_pairs) {}

  void emit_keys(bson::View document, Keys& keys) const override {
    for_each_value_key(document, keys,
                       [&](std::string_view key) { append_item(keys.summary, key); });
  }

  std::string reason_unused(const Demand& /*demand*/, const IndexState& /*state*/) const override {
    return fmt::format("the query has no equality or range on '{}'", field().path.dotted());
  }

 private:
  template <typename Accepts>
  bool has_range(std::string_view summary, Accepts accepts) const {
    while (!summary.empty()) {
      const std::string_view least = take_item(summary);
      if (accepts(least, has_pairs_ ? take_item(summary) : least)) {
        return true;
      }
    }
    return false;
  }

  bool widen(std::string& summary, std::string_view items) const override {
    summary = summarize(summary.append(items), 1);
    return true;
  }

  bool covers(std::string_view summary, std::string_view items) const override {
    while (!items.empty()) {
      const std::string_view key = take_item(items);
      if (!has_range(summary,
                     [&](auto least, auto greatest) { return least <= key && key <= greatest; })) {
        return false;
      }
    }
    return true;
  }

  Test make_test(const Demand& demand, const IndexState& state) const override {
    std::vector<IntervalSet> required = required_values(demand, state);
    if (required.empty()) {
      return nullptr;
    }
    return [this, required = std::move(required)](std::string_view summary) {
      return std::ranges::all_of(required, [&](const IntervalSet& values) {
        return has_range(summary, std::bind_front(overlaps, std::cref(values)));
      });
    };
  }

  bool has_pairs_;
};

class MinMaxIndex : public KeyListIndex {
 public:
  explicit MinMaxIndex(IndexSpec spec) : KeyListIndex(std::move(spec), true) {}

 private:
  std::string summarize(std::string_view items, double /*growth*/) const override {
    struct Extremes {
      /// The first byte of a key tells its type.
      uint8_t type;
      std::string_view least;
      std::string_view greatest;
    };
    absl::InlinedVector<Extremes, 4> ranges;
    while (!items.empty()) {
      const std::string_view key = take_item(items);
      const auto type = static_cast<uint8_t>(key.front());
      auto* const range = std::ranges::lower_bound(ranges, type, {}, &Extremes::type);
      if (range == ranges.end() || range->type != type) {
        ranges.insert(range, {type, key, key});
      } else if (key > range->greatest) {
        range->greatest = key;
      } else if (key < range->least) {
        range->least = key;
      }
    }
    std::string summary;
    for (const Extremes& range : ranges) {
      append_item(summary, range.least);
      append_item(summary, range.greatest);
    }
    return summary;
  }
};

class SetIndex : public KeyListIndex {
 public:
  explicit SetIndex(IndexSpec spec)
      : KeyListIndex(std::move(spec), false),
        max_values_(this->spec().document["maxValues"].as_integer()) {}

 private:
  std::string summarize(std::string_view items, double /*growth*/) const override {
    std::vector<std::string_view> distinct;
    while (!items.empty()) {
      const std::string_view key = take_item(items);
      const auto place = std::ranges::lower_bound(distinct, key);
      if (place == distinct.end() || *place != key) {
        if (distinct.size() == max_values_) {
          return {};
        }
        distinct.insert(place, key);
      }
    }
    std::string summary;
    for (const std::string_view key : distinct) {
      append_item(summary, key);
    }
    return summary;
  }

  size_t max_values_;
};

void normalize_set(bson::View specification, bson::Builder& stored) {
  BlockIndex::normalize(specification, stored);
  stored.append("maxValues", bounded_option(specification, "maxValues", kDefaultMaxValues,
                                            limits::kBlockSetValues));
}

}  // namespace

const IndexKind kMinMaxKind{.name = "minmax",
                            .options = kMinMaxOptions,
                            .normalize = BlockIndex::normalize,
                            .make = make_as<MinMaxIndex>,
                            .advice = IndexKind::Advice::kToSaveSpace};

const IndexKind kSetKind{.name = "set",
                         .options = kSetOptions,
                         .normalize = normalize_set,
                         .make = make_as<SetIndex>,
                         .advice = IndexKind::Advice::kToSaveSpace};

}  // namespace sheaf::index
