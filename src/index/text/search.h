#pragma once

#include <optional>
#include <string>
#include <vector>

#include "index/access.h"
#include "index/intervals.h"
#include "index/text/text_query.h"

namespace sheaf::index::text {

/// One search of a text index: all that its readers need. Immutable once they exist.
struct Search {
  enum class Order { kRecord, kTextScore, kSearchScore };

  const TextSpec& spec;
  const IndexState& state;
  TextQuery query;
  /// The keys of the leading fields.
  std::string leading_key;
  /// For each trailing field, the values that it may have, if not all.
  std::vector<std::optional<IntervalSet>> trailing_bounds;
  bool needs_search_score = false;
  /// A score's order is from the best down.
  Order order = Order::kRecord;

  Probe probe(const storage::Transaction& transaction, size_t budget) const;
  /// The reader borrows this search.
  std::unique_ptr<Reader> open() const;
};

}  // namespace sheaf::index::text
