#include "bson/object_id.h"

#include <absl/strings/escaping.h>

#include <atomic>
#include <bit>
#include <ctime>
#include <random>

#include "base/bytes.h"

namespace sheaf::bson {

ObjectId ObjectId::generate() {
  // The counter carries into the random part, so ids rise strictly however many a second needs.
  static std::atomic<uint64_t> sequence = [] {
    std::random_device entropy;
    return uint64_t{entropy()} << 32 | entropy();
  }();
  ObjectId id;
  store(id.bytes.data(), std::byteswap(static_cast<uint32_t>(std::time(nullptr))));
  store(id.bytes.data() + 4, std::byteswap(sequence.fetch_add(1, std::memory_order_relaxed)));
  return id;
}

std::optional<ObjectId> ObjectId::from_hex(std::string_view digits) {
  ObjectId id;
  if (digits.size() != id.bytes.size() * 2 ||
      digits.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
    return std::nullopt;
  }
  absl::HexStringToBytes({digits.data(), digits.size()}).copy(id.bytes.data(), id.bytes.size());
  return id;
}

std::string ObjectId::to_hex() const {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

uint32_t ObjectId::seconds() const {
  return std::byteswap(load<uint32_t>(bytes.data()));
}

}  // namespace sheaf::bson
