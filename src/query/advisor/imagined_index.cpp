#include "query/advisor/imagined_index.h"

#include <algorithm>
#include <map>

#include "index/kinds.h"
#include "query/planner/enumerate.h"
#include "query/planner/estimator.h"

namespace sheaf::query {
namespace {

constexpr double kEntryBytes = 8;
constexpr double kKeyOverheadBytes = 10;
constexpr double kSummaryOverheadBytes = 34;
constexpr uint64_t kRehearsedBlocks = 48;

}  // namespace

ImaginedIndex::ImaginedIndex(bson::View key, const Request& request)
    : collection_(request.collection) {
  bson::Builder specification;
  specification.append("key", key).append("name", index::default_index_name(key));
  const bson::Collator* inherited = collection_->options().collator;
  if (index::kind_of(key).supports_collation &&
      !bson::same_collation(request.collator, inherited)) {
    suggestion_.collation = request.collator != nullptr
                                ? bson::Document(request.collator->specification())
                                : bson::document({{"locale", "simple"}});
    specification.append("collation", suggestion_.collation);
  }
  suggestion_.collection = collection_->name();
  suggestion_.key = bson::Document(key);
  definition_.specification = index::normalize_specification(specification.view(), inherited);
  index_ = {&definition_, index::make_index(definition_.specification, arena_)};
  measure(request);
}

void ImaginedIndex::measure(const Request& request) {
  Estimator estimator(request);
  const catalog::Sample& sample = estimator.sample();
  std::map<std::string, size_t> repeats;
  index::Keys keys;
  for (const bson::View document : sample.documents) {
    index_.keys_of(document, keys);
    definition_.note_arrays(keys.array_paths());
    for (const index::Keys::Key& key : keys.keys()) {
      ++repeats[std::string(key.bytes)];
    }
  }
  const auto sampled = static_cast<double>(std::max<size_t>(sample.documents.size(), 1));
  for (const auto& [key, count] : repeats) {
    // A key that the sample has only once is taken to be in one document.
    const double own_bytes = count == 1 ? static_cast<double>(key.size()) + kKeyOverheadBytes : 0;
    suggestion_.bytes +=
        (static_cast<double>(count) * kEntryBytes + own_bytes) * estimator.documents() / sampled;
    suggestion_.keys_per_document += static_cast<double>(count) / sampled;
  }
}

bool ImaginedIndex::is_same_as(const ImaginedIndex& other) const {
  return collection_->name() == other.collection_->name() &&
         bson::equal(definition_.specification, other.definition_.specification);
}

bool ImaginedIndex::exists() const {
  return std::ranges::any_of(collection_->indexes(), [&](const catalog::CollectionIndex& existing) {
    return bson::equal(existing.spec().key, index_.spec().key) && !existing.spec().partial_filter &&
           bson::same_collation(existing.spec().collator, index_.spec().collator);
  });
}

double ImaginedIndex::rehearse(const Request& request) {
  index::Offers offers;
  index_.kind->offer(demand_of(request), index_.state(), offers);
  if (!offers.block_filter) {
    return 1;
  }
  storage::RecordCursor cursor(request.execution->transaction(), collection_->documents());
  const storage::RecordRange extent = cursor.extent();
  std::vector<storage::Record> records(offers.block_filter->granularity());
  const uint64_t blocks = extent.size() / records.size() + 1;
  const uint64_t tried = std::min(blocks, kRehearsedBlocks);
  const double blocks_for_each = static_cast<double>(blocks) / static_cast<double>(tried);
  double kept = 0;
  index::Keys keys;
  suggestion_.bytes = 0;
  for (uint64_t block = 0; block < tried; ++block) {
    request.execution->interrupt().check();
    storage::RecordRange range{extent.begin + extent.size() * block / tried, extent.end};
    std::string items;
    for (const storage::Record& record : std::span(records).first(cursor.read(range, records))) {
      index_.keys_of(bson::View(record.verified_payload().data()), keys);
      items += keys.summary;
    }
    const index::BlockFilter::Rehearsal outcome = offers.block_filter->rehearse(items);
    kept += outcome.may_match ? blocks_for_each : 0;
    suggestion_.bytes +=
        (static_cast<double>(outcome.summary_bytes) + kSummaryOverheadBytes) * blocks_for_each;
  }
  // Where no tried block is kept, the matches may still fill those between two of them.
  return std::max({kept, blocks_for_each / 2, 1.0}) / static_cast<double>(blocks);
}

}  // namespace sheaf::query
