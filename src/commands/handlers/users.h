#pragma once

#include "commands/operation.h"

namespace sheaf::commands {

void run_create_user(Operation& operation);
void run_update_user(Operation& operation);
void run_grant_roles(Operation& operation);
void run_revoke_roles(Operation& operation);
void run_drop_user(Operation& operation);
void run_drop_all_users(Operation& operation);
void run_users_info(Operation& operation);
void run_roles_info(Operation& operation);

}  // namespace sheaf::commands
