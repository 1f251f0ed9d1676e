#pragma once

#include <optional>
#include <string_view>

#include "bson/view.h"
#include "storage/store.h"

/// A receipt is stored with each session's last retryable write or commit, in the same transaction.
/// A client that lost the reply and asks again gets it from there, so not even a restart in between
/// makes the write happen twice.
namespace sheaf::commands {

/// The reply that the write with this `txnNumber` gave, if it was the session's last.
std::optional<bson::View> find_receipt(const storage::Transaction& transaction,
                                       std::string_view session_key, int64_t number);

void store_receipt(storage::Transaction& transaction, std::string_view session_key, int64_t number,
                   bson::View reply);

/// Deletes the receipts of sessions that have expired. It writes only if there are any.
void discard_old_receipts(storage::Store& store, int64_t now);

}  // namespace sheaf::commands
