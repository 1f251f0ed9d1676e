#pragma once

#include <memory>
#include <string>

#include "client/client.h"

namespace sheaf::client {

/// Connects and logs in to the server at a `mongodb://` address, or throws.
std::unique_ptr<Client> connect(const std::string& address);

}  // namespace sheaf::client
