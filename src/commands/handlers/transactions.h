#pragma once

#include "commands/command_table.h"
#include "commands/operation.h"

namespace sheaf::commands {

/// Runs a command that has a `txnNumber`: as a retryable write, or in the session's transaction,
/// which it may start and which any failure aborts.
void run_in_session(Operation& operation, const Command& command);

void run_commit_transaction(Operation& operation);
void run_abort_transaction(Operation& operation);
void run_start_session(Operation& operation);
void run_refresh_sessions(Operation& operation);
void run_end_sessions(Operation& operation);
void run_kill_all_sessions(Operation& operation);

}  // namespace sheaf::commands
