#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

/// The MongoDB whose answers Sheaf gives.
inline constexpr std::string_view kMongoVersion = "8.0.0";

void run_hello(Operation& operation);
void run_ping(Operation& operation);
void run_build_info(Operation& operation);
void run_list_commands(Operation& operation);

}  // namespace sheaf::commands
