#pragma once

#include <string>

namespace sheaf {

/// Up to 256 bytes from the system's generator, which are fit for secrets.
std::string random_bytes(size_t size);

/// The 16 bytes of a new UUID of version 4.
std::string random_uuid();

}  // namespace sheaf
