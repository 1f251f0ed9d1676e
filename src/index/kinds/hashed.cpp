#include <xxhash.h>

#include <algorithm>

#include "index/kinds/ordered.h"

namespace sheaf::index {
namespace {

/// The hash of a value's key. It keeps 53 bits, so that its own key is as short as a double's.
bson::Value hashed_value(std::string_view key) {
  return static_cast<int64_t>(XXH3_64bits(key.data(), key.size())) >> 11;
}

/// An ordered index in which one field is keyed by its hash, and so serves only equalities.
class HashedIndex : public OrderedIndex {
 public:
  using OrderedIndex::OrderedIndex;

  void emit_keys(bson::View document, Keys& keys) const override {
    OrderedIndex::emit_keys(document, keys);
    if (!keys.array_paths().empty()) {
      fail(Code{16766}, "hashed indexes do not support arrays, and '{}' is one",
           keys.array_paths().front());
    }
  }

 private:
  bson::Value transform(bson::Value value) const override {
    return hashed_value(bson::key_of(value, spec().collator));
  }

  bool transform(Bounds& bounds) const override {
    bounds.exact = false;
    if (!bounds.values.has_only_points()) {
      return bounds.values.is_everything();
    }
    std::vector<Interval> hashes;
    for (const Interval& point : bounds.values.intervals()) {
      hashes.push_back(Interval::point(hashed_value(point.low.key)));
    }
    bounds.values = IntervalSet(std::move(hashes));
    return true;
  }
};

void normalize_hashed(bson::View specification, bson::Builder& stored) {
  const std::vector<KeyField> fields = parse_key_pattern(specification["key"].as_view());
  if (std::ranges::count(fields, "hashed", &KeyField::word) > 1) {
    fail(Code{31303}, "an index can have only one hashed field");
  }
  copy_key_pattern(specification, stored);
}

}  // namespace

const IndexKind kHashedKind{.name = "hashed",
                            .normalize = normalize_hashed,
                            .make = make_as<HashedIndex>,
                            .supports_collation = true};

}  // namespace sheaf::index
