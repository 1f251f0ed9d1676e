#pragma once

#include "cli/command.h"

namespace sheaf::cli {

extern const Command kCheckCommand;
extern const Command kBackupCommand;
extern const Command kCompactCommand;

/// Makes a crash end with a message and status 1. LMDB trusts the pages that it reads, so a damaged
/// file can crash it, and the user must learn what to do. Call it before anything else installs
/// signal handlers.
void explain_crashes();

}  // namespace sheaf::cli
