#pragma once

#include <atomic>

#include "commands/connection.h"
#include "wire/stream.h"

namespace sheaf::wire {

/// Answers one client's messages until it leaves or `stopping` is set. Throws at a malformed
/// message, after which nothing more on the stream can be trusted.
void converse(Stream& stream, commands::Connection& connection, const std::atomic<bool>& stopping);

}  // namespace sheaf::wire
