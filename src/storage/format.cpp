#include "storage/format.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/error.h"

namespace sheaf::storage {
namespace {

uint32_t record_checksum(RecordId id, uint32_t codec_and_version, std::string_view payload) {
  constexpr uint64_t kOddMultiplier = 0x9E37'79B9'7F4A'7C15;
  const auto mixed_id = static_cast<uint32_t>(id.value * kOddMultiplier >> 32);
  return static_cast<uint32_t>(XXH3_64bits(payload.data(), payload.size())) ^ mixed_id ^
         codec_and_version;
}

}  // namespace

bool Record::is_intact() const {
  return stored.size() >= kHeaderBytes && stored.front() == kPlainCodec &&
         load<uint32_t>(stored.data() + 4) ==
             record_checksum(id, load<uint32_t>(stored.data()), payload());
}

std::string_view Record::verified_payload() const {
  if (!is_intact()) [[unlikely]] {
    fail(Code::kDataCorruptionDetected,
         "the store is damaged: record {} fails its checksum; run `sheaf check`", id.value);
  }
  return payload();
}

void Record::encode(RecordId id, uint32_t version, std::string_view payload, char* target) {
  const uint32_t codec_and_version = version << 8 | kPlainCodec;
  store(target, codec_and_version);
  store(target + 4, record_checksum(id, codec_and_version, payload));
  payload.copy(target + kHeaderBytes, payload.size());
}

}  // namespace sheaf::storage
