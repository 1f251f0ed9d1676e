#include "catalog/sample.h"

#include <algorithm>
#include <random>

#include "base/limits.h"
#include "storage/record_cursor.h"

namespace sheaf::catalog {
namespace {

constexpr uint64_t kSampleBytes = 4 * limits::kMebibyte;
constexpr uint64_t kLeastSampleSize = 8;
/// The share of a collection that may change before its sample is out of date.
constexpr uint64_t kChangeDivisor = 20;
/// Other processes' updates cannot be counted, so any commit ages a sample after this long.
constexpr double kTrustedSeconds = 1;

bool is_current(const Sample& sample, const storage::Transaction& transaction,
                const Collection& collection, uint64_t population) {
  const uint64_t growth =
      std::max(population, sample.population) - std::min(population, sample.population);
  const uint64_t written = collection.activity().documents_written - sample.documents_written;
  return std::max(growth, written) <= sample.population / kChangeDivisor &&
         (sample.sequence == transaction.sequence() || sample.age.seconds() < kTrustedSeconds);
}

/// One record from each of equal stretches of ids. The seed is fixed, so that plans repeat.
void draw(const storage::Transaction& transaction, const Collection& collection,
          storage::TableSize table, Sample& sample) {
  storage::RecordCursor records(transaction, collection.documents());
  const storage::RecordRange extent = records.extent();
  const uint64_t affordable = kSampleBytes * table.entries / std::max<uint64_t>(table.bytes, 1);
  const uint64_t size =
      std::min(table.entries, std::clamp(affordable, kLeastSampleSize, kSampleSize));
  std::minstd_rand random;
  for (uint64_t stretch = 0; stretch < size; ++stretch) {
    const uint64_t first = extent.size() * stretch / size;
    const uint64_t width = extent.size() * (stretch + 1) / size - first;
    const storage::RecordRange range{extent.begin + first + random() % width, extent.end};
    if (const std::optional<storage::Record> record = records.first(range);
        record && record->is_intact()) {
      sample.documents.push_back(bson::View(record->payload().data()).copy_to(sample.arena));
      sample.average_bytes +=
          static_cast<double>(record->payload().size()) / static_cast<double>(size);
    }
  }
}

}  // namespace

std::shared_ptr<const Sample> sample_of(const storage::Transaction& transaction,
                                        const Collection& collection) {
  Activity& activity = collection.activity();
  const storage::TableSize table = transaction.size_of(collection.documents());
  const std::lock_guard lock(activity.sample_mutex);
  if (!activity.sample || !is_current(*activity.sample, transaction, collection, table.entries)) {
    auto sample = std::make_shared<Sample>();
    sample->population = table.entries;
    sample->documents_written = activity.documents_written;
    sample->sequence = transaction.sequence();
    draw(transaction, collection, table, *sample);
    activity.sample = std::move(sample);
  }
  return activity.sample;
}

}  // namespace sheaf::catalog
