#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

void run_profile(Operation& operation);
void run_query_statistics(Operation& operation);
void run_current_operations(Operation& operation);
void run_kill_operation(Operation& operation);
void run_get_parameter(Operation& operation);
void run_set_parameter(Operation& operation);

}  // namespace sheaf::commands
