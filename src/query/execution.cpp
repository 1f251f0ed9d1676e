#include "query/execution.h"

#include <algorithm>

namespace sheaf::query {

Execution::Execution(catalog::Catalog& catalog, const storage::Transaction& transaction,
                     const Interrupt& interrupt)
    : catalog_(catalog), transaction_(&transaction) {
  interrupt_.follow(interrupt);
}

void Execution::resume(const storage::Transaction& transaction, const Interrupt& interrupt) {
  transaction_ = &transaction;
  interrupt_.follow(interrupt);
  // Tables are recycled, so without this check a cursor could read another collection's data.
  for (const auto& [collection, index] : reliances_) {
    const catalog::CollectionPointer current = catalog_.find(transaction, collection->name());
    if (!current || current->definition().uuid != collection->definition().uuid) {
      fail(Code::kQueryPlanKilled, "collection {} was dropped or renamed while a cursor read it",
           collection->name().full());
    }
    if (index != nullptr && current->index_with_id(index->definition->id) == nullptr) {
      fail(Code::kQueryPlanKilled, "index {} was dropped while a cursor read it",
           index->spec().name);
    }
  }
}

void Execution::authorize(const catalog::Name& name, Host::Use use) const {
  if (host != nullptr) {
    host->authorize(name, use);
  }
}

void Execution::rely_on(const catalog::CollectionPointer& collection,
                        const catalog::CollectionIndex* index) {
  Reliance reliance{collection, index};
  const std::lock_guard lock(reliance_mutex_);
  if (!std::ranges::contains(reliances_, reliance)) {
    reliances_.push_back(std::move(reliance));
  }
}

Counters* Execution::counters_of(const Stage& stage) {
  const auto found = watched_.empty() ? watched_.end() : watched_.find(&stage);
  return found != watched_.end() ? &found->second : nullptr;
}

}  // namespace sheaf::query
