#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sheaf::bson {

struct ObjectId {
  std::array<char, 12> bytes{};

  /// A new id: the time, a number drawn for this process, and a counter. Thread-safe.
  static ObjectId generate();
  static std::optional<ObjectId> from_hex(std::string_view digits);

  std::string to_hex() const;
  /// When it was generated, in seconds since 1970.
  uint32_t seconds() const;
};

}  // namespace sheaf::bson
