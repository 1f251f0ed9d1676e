#pragma once

#include <vector>

#include "bson/view.h"

namespace sheaf::query {

/// A series of preferred numbers, to which `$bucketAuto` rounds its boundaries.
class Granularity {
 public:
  /// Throws for an unknown name.
  explicit Granularity(std::string_view name);

  /// The nearest member above or below `number`, and never itself, unless it is zero or infinite.
  /// Throws unless it is a number that is not negative.
  bson::Value above(bson::Value number, Arena& arena) const { return round(number, true, arena); }
  bson::Value below(bson::Value number, Arena& arena) const { return round(number, false, arena); }

 private:
  bson::Value round(bson::Value number, bool goes_up, Arena& arena) const;

  /// One decade, ascending; empty for the powers of two.
  std::vector<double> series_;
};

}  // namespace sheaf::query
