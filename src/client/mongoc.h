#pragma once

#include <mongoc/mongoc.h>

#include "base/lazy_library.h"

/// The functions of libmongoc that are used. Loading it starts OpenSSL and SASL, which costs
/// milliseconds and megabytes that only a client of a server should pay.
namespace sheaf::client {

inline constexpr const char* kMongoc = "libmongoc-1.0.so.0";

// The attributes are the alignment of what the parameters point to, which callers still honour.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
SHEAF_LAZY_FUNCTION(kMongoc, bson_append_int32);
SHEAF_LAZY_FUNCTION(kMongoc, bson_destroy);
SHEAF_LAZY_FUNCTION(kMongoc, bson_get_data);
SHEAF_LAZY_FUNCTION(kMongoc, bson_init);
SHEAF_LAZY_FUNCTION(kMongoc, bson_init_static);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_command_simple);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_command_with_opts);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_destroy);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_new_from_uri_with_error);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_read_command_with_opts);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_select_server);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_session_append);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_session_destroy);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_session_get_lsid);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_set_error_api);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_start_session);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_client_write_command_with_opts);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_init);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_log_set_handler);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_server_description_destroy);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_server_description_id);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_session_opts_destroy);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_session_opts_new);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_session_opts_set_causal_consistency);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_uri_destroy);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_uri_get_database);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_uri_get_read_prefs_t);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_uri_get_string);
SHEAF_LAZY_FUNCTION(kMongoc, mongoc_uri_new_with_error);
#pragma GCC diagnostic pop

}  // namespace sheaf::client
