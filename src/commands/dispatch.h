#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

/// Checks and runs a command, and leaves its whole reply, or that of its failure, in the operation.
void dispatch(Operation& operation) noexcept;

}  // namespace sheaf::commands
