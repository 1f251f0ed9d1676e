#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "commands/connection.h"
#include "commands/work.h"

namespace sheaf::commands {

/// What the queries of one shape have done in this process.
struct QueryShape {
  /// Four for each doubling, so a percentile is right to within a fifth.
  static constexpr size_t kLatencyBuckets = 128;

  bson::Document shape;
  uint64_t count = 0;
  uint64_t errors = 0;
  uint64_t keys = 0;
  uint64_t documents = 0;
  uint64_t returned = 0;
  int64_t total_microseconds = 0;
  int64_t longest_microseconds = 0;
  int64_t first_seen = now_milliseconds();
  std::array<uint32_t, kLatencyBuckets> latencies = {};
  /// The query that examined most, with its values, which the advisor plans and nobody is shown.
  bson::Document example;
  uint64_t example_documents = 0;

  std::string_view database() const { return shape["db"].as_string(); }
  /// The command's name, with its collection or 1.
  bson::Field command() const { return *std::ranges::next(shape.view().begin()); }
  /// The time that 99 in 100 commands have stayed within.
  int64_t p99_microseconds() const;
};

/// Counts queries by their shape; see `append_shape`. Thread-safe.
class QueryStatistics {
 public:
  /// Null for a query so large that its shape is not kept.
  std::shared_ptr<QueryShape> shape_of(const Request& request);

  /// A `getMore` adds to the totals of its query, and is not counted as another.
  void record(const Request& request, const Work& work, int64_t microseconds);

  /// Copies of the shapes of one database, by falling total time.
  std::vector<QueryShape> list(std::string_view database);
  /// Forgets its shapes. With `is_reset`, `since` moves to now.
  void clear(std::string_view database, bool is_reset);

  /// When the counts of a database began.
  int64_t since(std::string_view database);

 private:
  void make_room();

  std::mutex mutex_;
  /// Each key borrows from its value.
  absl::flat_hash_map<absl::string_view, std::shared_ptr<QueryShape>> shapes_;
  int64_t started_ = now_milliseconds();
  std::map<std::string, int64_t, std::less<>> resets_;
};

}  // namespace sheaf::commands
