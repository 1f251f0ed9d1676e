#include "base/random.h"

#include <unistd.h>

#include "base/error.h"

namespace sheaf {

std::string random_bytes(size_t size) {
  std::string bytes(size, '\0');
  if (getentropy(bytes.data(), size) != 0) {
    fail_with_errno("get", "random bytes");
  }
  return bytes;
}

std::string random_uuid() {
  std::string uuid = random_bytes(16);
  uuid[6] = static_cast<char>((uuid[6] & 0x0F) | 0x40);
  uuid[8] = static_cast<char>((uuid[8] & 0x3F) | 0x80);
  return uuid;
}

}  // namespace sheaf
