#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace sheaf {

static_assert(std::endian::native == std::endian::little, "BSON and the file are little-endian");

/// Reads a little-endian number from memory of any alignment.
template <typename Number>
Number load(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <typename Number>
void store(char* bytes, Number number) {
  std::memcpy(bytes, &number, sizeof number);
}

template <typename Number>
void append_little_endian(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// Big-endian numbers sort as their bytes do.
inline uint64_t load_big_endian(const char* bytes) {
  return std::byteswap(load<uint64_t>(bytes));
}

inline void append_big_endian(std::string& bytes, uint64_t number) {
  append_little_endian(bytes, std::byteswap(number));
}

}  // namespace sheaf
