#pragma once

#include "cli/command.h"

namespace sheaf::cli {

extern const Command kServeCommand;

}  // namespace sheaf::cli
