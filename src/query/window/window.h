#pragma once

#include <optional>
#include <span>

#include "expr/dates/calendar.h"
#include "expr/sort_order.h"

namespace sheaf::query {

/// The documents of one partition, in their order.
using Partition = std::span<const bson::View>;

/// The positions from `first` up to `end`.
struct Frame {
  size_t first;
  size_t end;

  bool empty() const { return first == end; }
};

/// Which neighbours of a document a window function reads: the `window` of `$setWindowFields`.
class Window {
 public:
  /// A missing `specification` is the whole partition.
  Window(bson::Value specification, const expr::SortOrder& order, const expr::Scope& scope);

  bool has_start() const { return lower_.is_present(); }

  /// From one position to the next, neither end of the frame moves back.
  Frame frame(Partition partition, size_t position, Arena& arena) const;

 private:
  void parse_bounds(bson::Value bounds, const expr::Scope& scope);
  bson::Value sort_value(bson::View document) const;
  /// The first position whose sort value is not below that of `document` plus `offset`, or with
  /// `is_end`, the first that is above it.
  size_t search(Partition partition, bson::View document, bson::Value offset, bool is_end,
                Arena& arena) const;

  /// Missing where unbounded.
  bson::Value lower_;
  bson::Value upper_;
  /// Set for a range of sort values, and not of positions.
  std::optional<expr::Path> range_path_;
  std::optional<expr::TimeUnit> unit_;
};

/// The one field that `order` sorts by. Throws if `function` cannot have that.
const expr::Path& only_sort_path(const expr::SortOrder& order, std::string_view function);

}  // namespace sheaf::query
