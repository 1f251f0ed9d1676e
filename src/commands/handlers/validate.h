#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

/// What `sheaf check` does, for one collection.
void run_validate(Operation& operation);

}  // namespace sheaf::commands
