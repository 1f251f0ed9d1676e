#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

void run_find(Operation& operation);
void run_aggregate(Operation& operation);
void run_count(Operation& operation);
void run_distinct(Operation& operation);
void run_get_more(Operation& operation);
void run_kill_cursors(Operation& operation);
void run_explain(Operation& operation);

}  // namespace sheaf::commands
