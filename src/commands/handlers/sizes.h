#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

void run_collection_statistics(Operation& operation);
void run_database_statistics(Operation& operation);

/// The pages of an index, and of a collection with its indexes.
uint64_t bytes_on_disk(const storage::Transaction& transaction,
                       const catalog::CollectionIndex& index);
uint64_t bytes_on_disk(const storage::Transaction& transaction,
                       const catalog::Collection& collection);

/// Appends the fields of `collStats`. `options` may have a `scale` to divide sizes by.
/// `collection` is null if there is none.
void append_storage_statistics(const storage::Transaction& transaction,
                               const catalog::Collection* collection, const bson::Options& options,
                               bson::Builder& output);

}  // namespace sheaf::commands
