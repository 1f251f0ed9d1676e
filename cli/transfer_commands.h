#pragma once

#include "cli/command.h"

namespace sheaf::cli {

extern const Command kImportCommand;
extern const Command kExportCommand;
extern const Command kDumpCommand;
extern const Command kRestoreCommand;
extern const Command kCopyCommand;

}  // namespace sheaf::cli
