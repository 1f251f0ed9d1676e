#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

void run_create(Operation& operation);
void run_drop(Operation& operation);
void run_drop_database(Operation& operation);
void run_rename_collection(Operation& operation);
void run_modify_collection(Operation& operation);
void run_list_collections(Operation& operation);
void run_list_databases(Operation& operation);

}  // namespace sheaf::commands
