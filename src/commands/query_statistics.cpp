#include "commands/query_statistics.h"

#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "commands/query_shape.h"

namespace sheaf::commands {
namespace {

constexpr size_t kLargestShape = size_t{8} * 1024;
constexpr size_t kLargestExample = size_t{16} * 1024;

/// The bucket is the position of the leading bit, and the two bits after it.
size_t bucket_of(int64_t microseconds) {
  const auto time = static_cast<uint64_t>(microseconds);
  const size_t shift = std::max<size_t>(std::bit_width(time), 3) - 3;
  return std::min(4 * shift + (time >> shift), QueryShape::kLatencyBuckets - 1);
}

int64_t end_of_bucket(size_t bucket) {
  const size_t shift = std::max<size_t>(bucket / 4, 1) - 1;
  return static_cast<int64_t>((bucket - 4 * shift + 1) << shift) - 1;
}

}  // namespace

int64_t QueryShape::p99_microseconds() const {
  uint64_t slower = 0;
  size_t bucket = latencies.size() - 1;
  while (bucket > 0 && (slower += latencies[bucket]) <= count / 100) {
    --bucket;
  }
  return std::min(end_of_bucket(bucket), longest_microseconds);
}

std::shared_ptr<QueryShape> QueryStatistics::shape_of(const Request& request) {
  bson::Builder builder;
  append_shape(request, builder);
  const bson::View shape = builder.view();
  if (shape.size() > kLargestShape) {
    return nullptr;
  }
  const std::lock_guard lock(mutex_);
  if (const auto found = shapes_.find({shape.data(), shape.size()}); found != shapes_.end()) {
    return found->second;
  }
  make_room();
  auto added = std::make_shared<QueryShape>(QueryShape{bson::Document(shape)});
  shapes_.try_emplace({added->shape.view().data(), shape.size()}, added);
  return added;
}

/// Forgets the cheaper half at once, so that a stream of new shapes costs little for each.
void QueryStatistics::make_room() {
  if (shapes_.size() < limits::kQueryShapes) {
    return;
  }
  std::vector<int64_t> totals;
  totals.reserve(shapes_.size());
  for (const auto& [key, shape] : shapes_) {
    totals.push_back(shape->total_microseconds);
  }
  const auto median = totals.begin() + static_cast<ptrdiff_t>(totals.size() / 2);
  std::nth_element(totals.begin(), median, totals.end());
  absl::erase_if(shapes_,
                 [&](const auto& entry) { return entry.second->total_microseconds <= *median; });
}

void QueryStatistics::record(const Request& request, const Work& work, int64_t microseconds) {
  QueryShape& shape = *work.shape;
  const std::lock_guard lock(mutex_);
  shape.errors += work.error ? 1 : 0;
  shape.keys += work.keys;
  shape.documents += work.documents;
  shape.returned += work.returned + work.matched;
  shape.total_microseconds += microseconds;
  if (request.body.front().name == "getMore") {
    return;
  }
  ++shape.count;
  ++shape.latencies[bucket_of(microseconds)];
  shape.longest_microseconds = std::max(shape.longest_microseconds, microseconds);
  if (!work.error && (shape.example.view().empty() || work.documents > shape.example_documents)) {
    if (const bson::View example = selecting_part(request); example.size() <= kLargestExample) {
      shape.example = bson::Document(example);
      shape.example_documents = work.documents;
    }
  }
}

std::vector<QueryShape> QueryStatistics::list(std::string_view database) {
  std::vector<QueryShape> listed;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, shape] : shapes_) {
    if (shape->database() == database && shape->count > 0) {
      listed.push_back(*shape);
    }
  }
  std::ranges::sort(listed, std::greater(), &QueryShape::total_microseconds);
  return listed;
}

void QueryStatistics::clear(std::string_view database, bool is_reset) {
  const std::lock_guard lock(mutex_);
  absl::erase_if(shapes_, [&](const auto& entry) { return entry.second->database() == database; });
  if (is_reset) {
    resets_[std::string(database)] = now_milliseconds();
  }
}

int64_t QueryStatistics::since(std::string_view database) {
  const std::lock_guard lock(mutex_);
  const auto reset = resets_.find(database);
  return reset != resets_.end() ? reset->second : started_;
}

}  // namespace sheaf::commands
