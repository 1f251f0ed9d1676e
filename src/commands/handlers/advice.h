#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

/// `{suggestIndexes: COLLECTION}` advises on the recorded queries, or on the command in `query`.
void run_suggest_indexes(Operation& operation);

}  // namespace sheaf::commands
