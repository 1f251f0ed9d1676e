#include "commands/command_table.h"

#include "base/table.h"
#include "commands/handlers/advice.h"
#include "commands/handlers/collections.h"
#include "commands/handlers/handshake.h"
#include "commands/handlers/indexes.h"
#include "commands/handlers/logins.h"
#include "commands/handlers/reads.h"
#include "commands/handlers/sizes.h"
#include "commands/handlers/status.h"
#include "commands/handlers/transactions.h"
#include "commands/handlers/tuning.h"
#include "commands/handlers/users.h"
#include "commands/handlers/validate.h"
#include "commands/handlers/writes.h"

namespace sheaf::commands {
namespace {

using enum Permission;
using enum Command::Trait;

constexpr unsigned kReads = kOnCollection | kInTransaction | kQuery;
constexpr unsigned kWrites = kOnCollection | kInTransaction | kRetryable;

/// Searched from the top, so the most frequent come first.
constexpr Command kCommands[] = {
    {"find", run_find, kRead, kReads},
    {"insert", run_insert, kWrite, kWrites},
    {"update", run_update, kWrite, kWrites | kQuery},
    {"delete", run_delete, kWrite, kWrites | kQuery},
    {"aggregate", run_aggregate, kLogin, kInTransaction | kQuery},
    {"getMore", run_get_more, kLogin, kInTransaction},
    {"count", run_count, kRead, kReads},
    {"distinct", run_distinct, kRead, kReads},
    {"findAndModify", run_find_and_modify, kWrite, kWrites | kQuery},
    {"findandmodify", run_find_and_modify, kWrite, kWrites | kQuery},
    {"bulkWrite", run_bulk_write, kLogin, kInTransaction | kRetryable | kAdminOnly},
    {"killCursors", run_kill_cursors, kLogin, kInTransaction},
    {"explain", run_explain, kLogin},

    {"commitTransaction", run_commit_transaction, kLogin, kEndsTransaction | kAdminOnly},
    {"abortTransaction", run_abort_transaction, kLogin, kEndsTransaction | kAdminOnly},
    {"startSession", run_start_session, kLogin},
    {"refreshSessions", run_refresh_sessions, kLogin},
    {"endSessions", run_end_sessions, kLogin},
    {"killSessions", run_end_sessions, kLogin},
    {"killAllSessions", run_kill_all_sessions, kRoot},

    {"hello", run_hello, kNone, kInTransaction},
    {"isMaster", run_hello, kNone, kInTransaction},
    {"ismaster", run_hello, kNone, kInTransaction},
    {"ping", run_ping, kNone},
    {"buildInfo", run_build_info, kNone, kInTransaction},
    {"buildinfo", run_build_info, kNone, kInTransaction},
    {"listCommands", run_list_commands, kNone},

    {"create", run_create, kDefine, kOnCollection | kInTransaction},
    {"drop", run_drop, kDefine, kOnCollection},
    {"dropDatabase", run_drop_database, kAdminister},
    {"renameCollection", run_rename_collection, kLogin, kAdminOnly},
    {"collMod", run_modify_collection, kAdminister, kOnCollection},
    {"listCollections", run_list_collections, kInspect},
    {"listDatabases", run_list_databases, kLogin, kAdminOnly},
    {"createIndexes", run_create_indexes, kDefine, kOnCollection},
    {"dropIndexes", run_drop_indexes, kDefine, kOnCollection},
    {"deleteIndexes", run_drop_indexes, kDefine, kOnCollection},
    {"listIndexes", run_list_indexes, kInspect, kOnCollection},
    {"reIndex", run_rebuild_indexes, kAdminister, kOnCollection},
    {"validate", run_validate, kAdminister, kOnCollection},
    {"collStats", run_collection_statistics, kInspect, kOnCollection},
    {"dbStats", run_database_statistics, kInspect},
    {"dbstats", run_database_statistics, kInspect},

    {"profile", run_profile, kAdminister},
    {"queryStats", run_query_statistics, kLogin},
    {"suggestIndexes", run_suggest_indexes, kRead, kOnCollection},
    {"currentOp", run_current_operations, kLogin, kAdminOnly},
    {"killOp", run_kill_operation, kLogin, kAdminOnly},
    {"getParameter", run_get_parameter, kLogin, kAdminOnly},
    {"setParameter", run_set_parameter, kRoot, kAdminOnly},

    {"saslStart", run_sasl_start, kNone},
    {"saslContinue", run_sasl_continue, kNone},
    {"logout", run_logout, kNone},
    {"connectionStatus", run_connection_status, kNone},
    {"createUser", run_create_user, kRoot},
    {"updateUser", run_update_user, kRoot},
    {"grantRolesToUser", run_grant_roles, kRoot},
    {"revokeRolesFromUser", run_revoke_roles, kRoot},
    {"dropUser", run_drop_user, kRoot},
    {"dropAllUsersFromDatabase", run_drop_all_users, kRoot},
    {"usersInfo", run_users_info, kLogin},
    {"rolesInfo", run_roles_info, kLogin},

    {"fsync", run_fsync, kRoot, kAdminOnly},
    {"serverStatus", run_server_status, kRoot},
    {"top", run_top, kRoot, kAdminOnly},
    {"hostInfo", run_host_info, kRoot},
    {"getLog", run_get_log, kRoot, kAdminOnly},
    {"whatsmyuri", run_what_is_my_uri, kNone},
    {"replSetGetStatus", run_replica_set_status, kLogin, kAdminOnly},
};
static_assert(names_are_unique(kCommands));

}  // namespace

std::span<const Command> command_table() {
  return kCommands;
}

}  // namespace sheaf::commands
