#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

/// The types of what is stored. `docs/file-format.md` describes the same bytes.
namespace sheaf::storage {

inline constexpr uint32_t kFormatVersion = 1;

/// Names a record within its table. Ids rise from 1, fit 48 bits and are never reused.
struct RecordId {
  uint64_t value = 0;

  RecordId operator+(uint64_t step) const { return {value + step}; }
  auto operator<=>(const RecordId&) const = default;
};

inline constexpr RecordId kRecordIdLimit{uint64_t{1} << 48};

/// The ids from `begin` up to, and not including, `end`.
struct RecordRange {
  RecordId begin;
  RecordId end = kRecordIdLimit;

  bool empty() const { return begin >= end; }
  uint64_t size() const { return empty() ? 0 : end.value - begin.value; }
};

/// What an index stores under a key: a record id, and 16 bits that the index kind owns.
struct Entry {
  uint64_t bits = 0;

  Entry() = default;
  constexpr explicit Entry(uint64_t packed) : bits(packed) {}
  constexpr Entry(RecordId id, uint16_t tag) : bits(id.value << 16 | tag) {}

  RecordId id() const { return {bits >> 16}; }
  uint16_t tag() const { return static_cast<uint16_t>(bits); }
  auto operator<=>(const Entry&) const = default;
};

/// A table of record id to bytes: a collection's documents, or an index's summaries.
struct RecordTable {
  uint32_t slot = 0;
};

/// A table of byte-ordered keys of any length, each with its entries in order.
struct EntryTable {
  uint32_t slot = 0;
};

/// A record as it is stored: a codec byte, a 24-bit version, a 32-bit checksum, then the payload.
/// It borrows from its transaction, until that ends or next writes.
struct Record {
  static constexpr size_t kHeaderBytes = 8;
  static constexpr size_t kLargestPayload = size_t{64} << 20;
  static constexpr uint8_t kPlainCodec = 0;

  RecordId id;
  std::string_view stored;

  /// Changes whenever the record does, and wraps around.
  uint32_t version() const { return load<uint32_t>(stored.data()) >> 8; }

  /// Not yet checked: enough to filter on, but see `verified_payload`.
  std::string_view payload() const {
    return {stored.data() + kHeaderBytes, stored.size() - kHeaderBytes};
  }

  bool is_intact() const;
  /// For whatever reaches a result or is written back. Throws DataCorruptionDetected.
  std::string_view verified_payload() const;

  /// Writes a record's `kHeaderBytes + payload.size()` bytes to `target`.
  static void encode(RecordId id, uint32_t version, std::string_view payload, char* target);
};

}  // namespace sheaf::storage
