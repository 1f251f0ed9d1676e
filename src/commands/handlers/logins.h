#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

void run_sasl_start(Operation& operation);
void run_sasl_continue(Operation& operation);
void run_logout(Operation& operation);
void run_connection_status(Operation& operation);

}  // namespace sheaf::commands
