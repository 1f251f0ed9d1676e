#pragma once

#include "cli/command.h"

namespace sheaf::cli {

/// Writes the man page and the completion scripts from the table of commands, so that they cannot
/// go stale.
extern const Command kReferenceCommand;

}  // namespace sheaf::cli
