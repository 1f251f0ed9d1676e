#pragma once

#include "cli/command.h"

namespace sheaf::cli {

extern const Command kShellCommand;

}  // namespace sheaf::cli
