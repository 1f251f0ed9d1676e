#include "catalog/change_log.h"

#include "base/limits.h"
#include "catalog/writer.h"

namespace sheaf::catalog {
namespace {

/// What the bookkeeping of one change costs, roughly.
constexpr size_t kChangeOverhead = 128;

[[noreturn]] void fail_with_conflict(std::string_view cause) {
  fail(Code::kWriteConflict, "Write conflict: {}. Please retry the transaction.", cause);
}

}  // namespace

void ChangeLog::note_creation(const Collection& collection) {
  collections_[collection.name()].options = collection.definition().options;
}

void ChangeLog::note_change(const Collection& collection, storage::RecordId id,
                            std::optional<uint32_t> version, std::optional<bson::View> result) {
  bytes_ += kChangeOverhead + (result ? result->size() : 0);
  if (bytes_ > limits::kTransactionBytes) {
    fail(Code::kTransactionTooLarge, "a transaction may write at most {} MB",
         limits::kTransactionBytes / limits::kMebibyte);
  }
  CollectionChanges& changes = collections_[collection.name()];
  changes.uuid = collection.definition().uuid;
  changes.records.try_emplace(id, Change{version, {}}).first->second.result =
      result ? std::optional(bson::Document(*result)) : std::nullopt;
}

CollectionPointer ChangeLog::find_target(Catalog& catalog, storage::Transaction& transaction,
                                         const Name& name, const CollectionChanges& changes) {
  CollectionPointer collection = catalog.find(transaction, name);
  if (!collection && changes.options) {
    return catalog.create(transaction, name, *changes.options);
  }
  const bool same =
      collection && (changes.options ? changes.options->view().bytes() ==
                                           collection->definition().options.view().bytes()
                                     : changes.uuid == collection->definition().uuid);
  if (!same) {
    fail_with_conflict(fmt::format("{} was dropped or replaced meanwhile", name.full()));
  }
  return collection;
}

void ChangeLog::apply(Catalog& catalog, storage::Transaction& transaction) const {
  for (const auto& [name, changes] : collections_) {
    // Each statement was validated. Uniqueness holds for the outcome, not for the steps to it.
    Writer writer({catalog, transaction}, find_target(catalog, transaction, name, changes),
                  {.validate = false, .defer_uniqueness = true});
    for (const auto& [id, change] : changes.records) {
      if (!change.original_version) {
        if (change.result) {
          writer.insert(*change.result);
        }
      } else if (writer.version_of(id) != change.original_version) {
        fail_with_conflict("another write has changed a document that this transaction changes");
      } else if (change.result) {
        writer.replace(id, *change.result);
      } else {
        writer.remove(id);
      }
    }
    if (!writer.is_still_unique()) {
      fail_with_conflict("another write has taken a unique key that this transaction takes");
    }
    writer.finish();
  }
}

}  // namespace sheaf::catalog
