#pragma once

#include <memory>
#include <vector>

#include "catalog/collection.h"

namespace sheaf::catalog {

inline constexpr uint64_t kSampleSize = 1024;

/// Copies of documents drawn evenly from a collection, in its order. Testing a whole filter on them
/// needs no assumption about skew or about how fields go together.
struct Sample {
  std::vector<bson::View> documents;
  double average_bytes = 0;

  Arena arena;
  // What was true when it was drawn.
  uint64_t population = 0;
  uint64_t documents_written = 0;
  uint64_t sequence = 0;
  Stopwatch age;
};

/// The collection's sample, drawn again if the collection may have changed enough to matter.
std::shared_ptr<const Sample> sample_of(const storage::Transaction& transaction,
                                        const Collection& collection);

}  // namespace sheaf::catalog
