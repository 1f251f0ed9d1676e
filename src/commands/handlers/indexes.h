#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

void run_create_indexes(Operation& operation);
void run_drop_indexes(Operation& operation);
void run_list_indexes(Operation& operation);
void run_rebuild_indexes(Operation& operation);

/// Applies the `index` option of `collMod` to `definition`, and appends what changed to `reply`.
void modify_index(const catalog::WriteTarget& target, const catalog::Collection& collection,
                  bson::View change, catalog::Definition& definition, bson::Builder& reply);

}  // namespace sheaf::commands
