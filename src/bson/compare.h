#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "bson/view.h"

namespace sheaf::bson {

/// An order for strings other than that of their bytes. Thread-safe.
class Collator {
 public:
  virtual ~Collator() = default;
  virtual std::weak_ordering compare(std::string_view left, std::string_view right) const = 0;
  /// Bytes that order as `compare` orders `text`.
  virtual std::string sort_key(std::string_view text) const = 0;
  /// The collation document with every default filled in. Equal bytes mean an equal order.
  virtual View specification() const = 0;
};

/// Whether two collators, either of which may be null for byte order, order strings alike.
bool same_collation(const Collator* left, const Collator* right);

std::weak_ordering compare_any(Value left, Value right, const Collator* collator);

/// MongoDB's total order. Numbers of all types compare by value, with NaN equal to itself and below
/// the rest. Missing equals undefined and is below null. A null `collator` orders strings by bytes.
inline std::weak_ordering compare(Value left, Value right, const Collator* collator = nullptr) {
  if (left.is_integer() && right.is_integer()) {
    return left.as_integer() <=> right.as_integer();
  }
  return compare_any(left, right, collator);
}

inline bool equal(Value left, Value right, const Collator* collator = nullptr) {
  if (left.is_string() && right.is_string() && collator == nullptr) {
    return left.as_string() == right.as_string();
  }
  return compare(left, right, collator) == 0;
}

/// `compare` as a predicate for sorting and ordered containers.
struct Less {
  const Collator* collator = nullptr;
  bool operator()(Value left, Value right) const { return compare(left, right, collator) < 0; }
};

/// Any number as the greatest double that is not above it, and whether that is the number itself.
std::pair<double, bool> floor_double(Value number);

}  // namespace sheaf::bson
