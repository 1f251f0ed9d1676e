#pragma once

#include <optional>
#include <span>

#include "storage/transaction.h"

namespace sheaf::storage {

enum class Order : uint8_t { kForward, kBackward };

/// Reads and writes one record table. It must not outlive its transaction.
class RecordCursor {
 public:
  RecordCursor(const Transaction& transaction, RecordTable table);

  std::optional<Record> find(RecordId id);
  /// For an id from an index, which only damage can make wrong. Throws DataCorruptionDetected.
  Record get(RecordId id);

  /// Fills `records` from one end of `range`, takes what it has passed off `range`, and returns how
  /// many it gave. Fewer than asked for means that the range is now empty.
  size_t read(RecordRange& range, std::span<Record> records, Order order = Order::kForward);

  /// The first record of `range` in `order`.
  std::optional<Record> first(RecordRange range, Order order = Order::kForward);

  /// The tightest range that holds every record.
  RecordRange extent();

  /// Adds a record after all others, which keeps pages full.
  void append(RecordId id, std::string_view payload);
  /// Adds or replaces a record. `payload` must not borrow from the transaction.
  void put(RecordId id, uint32_t version, std::string_view payload);
  void erase(RecordId id);

  /// How many more records the transaction sees than its snapshot holds.
  int64_t buffered_growth();

 private:
  std::optional<Record> find_stored(RecordId id);
  size_t read_stored(RecordRange& range, std::span<Record> records, Order order);
  std::optional<Record> take_merged(RecordRange& range, Order order);
  void write(RecordId id, uint32_t version, std::string_view payload, unsigned flags);
  const WriteBuffer::Records* buffered() const;

  CursorHandle cursor_;
  WriteBuffer* buffer_;
  uint32_t slot_;
  /// The id under the cursor after a read, from which the next read can step without a seek.
  std::optional<RecordId> position_;
  uintptr_t page_ = 0;
};

}  // namespace sheaf::storage
