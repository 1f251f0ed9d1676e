#pragma once

#include "commands/operation.h"

/// What monitors and shells ask about the server.
namespace sheaf::commands {

void run_server_status(Operation& operation);
void run_top(Operation& operation);
void run_host_info(Operation& operation);
void run_get_log(Operation& operation);
void run_what_is_my_uri(Operation& operation);
void run_replica_set_status(Operation& operation);

}  // namespace sheaf::commands
