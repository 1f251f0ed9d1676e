#pragma once

#include "commands/change.h"
#include "commands/operation.h"

namespace sheaf::commands {

void run_insert(Operation& operation);
void run_update(Operation& operation);
void run_delete(Operation& operation);
void run_find_and_modify(Operation& operation);
void run_bulk_write(Operation& operation);
/// Has nothing to do, as every write that has been answered is on disk.
void run_fsync(Operation& operation);

/// The statements of a command, for running it or for explain.
std::vector<Change> parse_updates(const Operation& operation);
std::vector<Change> parse_deletes(const Operation& operation);
std::vector<Change> parse_find_and_modify(const Operation& operation);

}  // namespace sheaf::commands
