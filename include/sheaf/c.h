#pragma once

/* Sheaf for C, and for any language that can call it. Everything is one of MongoDB's commands:
   `find`, `insert`, `createIndexes`, `getMore`. Text is UTF-8. */

#include <stddef.h>

#include "sheaf/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A connection to a store. One thread uses it at a time; connections run in parallel. */
typedef struct sheaf_connection sheaf_connection;

/* Opens the store file at `path`, which the first write creates. Gives NULL on failure. */
SHEAF_EXPORT sheaf_connection* sheaf_open(const char* path);

/* Gives a second connection to the same store, for another thread, or NULL on failure. It is safe
   to call while `connection` is in use, and the two may be closed in either order. */
SHEAF_EXPORT sheaf_connection* sheaf_connect(const sheaf_connection* connection);

/* Says why a function last gave NULL on this thread. Valid until the next such failure. */
SHEAF_EXPORT const char* sheaf_last_error(void);

/* Runs a command that is written in Extended JSON, and gives the reply in the same: relaxed, but
   with `$numberLong` where a plain number would lose that type. A command that fails gives a reply
   with `"ok":0.0`, `code` and `errmsg`; one that cannot be read gives NULL. The reply belongs to
   the connection, and is valid until its next command. */
SHEAF_EXPORT const char* sheaf_command(sheaf_connection* connection, const char* database,
                                       const char* json);

/* The same in BSON. The reply starts with its size, which is also put in `reply_size` unless that
   is NULL. */
SHEAF_EXPORT const void* sheaf_command_bson(sheaf_connection* connection, const char* database,
                                            const void* bson, size_t size, size_t* reply_size);

/* Stops the running command. Safe from any thread and from a signal handler. */
SHEAF_EXPORT void sheaf_interrupt(sheaf_connection* connection);

/* Closes a connection, and with its last one the store. NULL is allowed. */
SHEAF_EXPORT void sheaf_close(sheaf_connection* connection);

/* The library's version, as "1.2.3". */
SHEAF_EXPORT const char* sheaf_version(void);

#ifdef __cplusplus
}
#endif
