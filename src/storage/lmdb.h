#pragma once

#include <lmdb.h>

#include <cstdint>
#include <string>
#include <string_view>

/// Small conveniences over LMDB's C API, for this folder's source files only.
namespace sheaf::storage {

// The tables that every store has.
inline constexpr const char* kFormatTable = "sheaf";
inline constexpr const char* kCatalogTable = "catalog";
inline constexpr const char* kLongKeyTable = "long keys";

/// A pooled table is named by the prefix of its pool and the number of its slot.
struct PoolLayout {
  char prefix;
  unsigned flags;

  std::string table_name(uint32_t slot) const { return prefix + std::to_string(slot); }
};
inline constexpr PoolLayout kRecordLayout{'r', MDB_INTEGERKEY};
inline constexpr PoolLayout kEntryLayout{'e', MDB_DUPSORT | MDB_DUPFIXED};

[[noreturn]] void fail_with_status(int status);

inline void check(int status) {
  if (status != MDB_SUCCESS) [[unlikely]] {
    fail_with_status(status);
  }
}

/// As `check`, with "not found" as an answer.
inline bool found(int status) {
  if (status == MDB_NOTFOUND) {
    return false;
  }
  check(status);
  return true;
}

inline MDB_val to_lmdb(std::string_view bytes) {
  return {bytes.size(), const_cast<char*>(bytes.data())};
}

inline std::string_view from_lmdb(const MDB_val& value) {
  return {static_cast<const char*>(value.mv_data), value.mv_size};
}

}  // namespace sheaf::storage
