#include "storage/record_cursor.h"

#include "base/error.h"
#include "storage/environment.h"

namespace sheaf::storage {
namespace {

constexpr uintptr_t kPageBytes = 4096;
constexpr uintptr_t kCacheLineBytes = 64;

MDB_val key_for(RecordId& id) {
  return {sizeof id.value, &id.value};
}

Record to_record(RecordId id, const MDB_val& stored) {
  if (stored.mv_size - Record::kHeaderBytes > Record::kLargestPayload) [[unlikely]] {
    fail_with_status(MDB_CORRUPTED);
  }
  return {id, from_lmdb(stored)};
}

void pass(RecordRange& range, RecordId id, Order order) {
  if (order == Order::kForward) {
    range.begin = id + 1;
  } else {
    range.end = id;
  }
}

/// Appended leaves lie one after another, but LMDB fills each from its end, which defeats the
/// processor's own prefetching. Without this a scan spends most of its time waiting for memory.
void prefetch_page(uintptr_t page) {
  for (uintptr_t line = page; line < page + kPageBytes; line += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
  }
}

}  // namespace

RecordCursor::RecordCursor(const Transaction& transaction, RecordTable table)
    : cursor_(transaction, transaction.table_handle(Pool::kRecords, table.slot)),
      buffer_(transaction.buffer_.get()),
      slot_(table.slot) {}

const WriteBuffer::Records* RecordCursor::buffered() const {
  if (buffer_ == nullptr) {
    return nullptr;
  }
  const auto table = buffer_->records.find(slot_);
  return table != buffer_->records.end() ? &table->second : nullptr;
}

std::optional<Record> RecordCursor::find_stored(RecordId id) {
  position_.reset();
  MDB_val key = key_for(id);
  MDB_val stored{};
  if (cursor_.get() == nullptr || !found(mdb_cursor_get(cursor_.get(), &key, &stored, MDB_SET))) {
    return std::nullopt;
  }
  return to_record(id, stored);
}

std::optional<Record> RecordCursor::find(RecordId id) {
  if (const WriteBuffer::Records* changes = buffered()) {
    if (const auto change = changes->find(id); change != changes->end()) {
      return change->second ? std::optional(Record{id, *change->second}) : std::nullopt;
    }
  }
  return find_stored(id);
}

Record RecordCursor::get(RecordId id) {
  const std::optional<Record> record = find(id);
  if (!record) [[unlikely]] {
    fail(Code::kDataCorruptionDetected,
         "the store is damaged: an index names record {}, which is not there; run `sheaf check`",
         id.value);
  }
  return *record;
}

size_t RecordCursor::read_stored(RecordRange& range, std::span<Record> records, Order order) {
  const bool forward = order == Order::kForward;
  const MDB_cursor_op step = forward ? MDB_NEXT : MDB_PREV;
  RecordId target = forward ? range.begin : range.end;
  MDB_val key = key_for(target);
  MDB_val stored{};
  MDB_cursor_op move = step;
  if (cursor_.get() == nullptr || range.empty()) {
    range.begin = range.end;
    return 0;
  }
  if (!position_ || *position_ + (forward ? 1 : 0) != target) {
    move = forward                                                              ? MDB_SET_RANGE
           : found(mdb_cursor_get(cursor_.get(), &key, &stored, MDB_SET_RANGE)) ? MDB_PREV
                                                                                : MDB_LAST;
  }
  size_t count = 0;
  for (; count < records.size() && found(mdb_cursor_get(cursor_.get(), &key, &stored, move));
       move = step) {
    const RecordId id{load<uint64_t>(static_cast<const char*>(key.mv_data))};
    if (forward ? id < range.begin : id >= range.end) [[unlikely]] {
      fail_with_status(MDB_CORRUPTED);
    }
    if (forward ? id >= range.end : id < range.begin) {
      // An id that damage has put out of range must not end the scan in silence.
      to_record(id, stored).verified_payload();
      break;
    }
    const uintptr_t page = reinterpret_cast<uintptr_t>(stored.mv_data) & ~(kPageBytes - 1);
    if (page != page_ && records.size() > 1) {
      prefetch_page(forward ? page + kPageBytes : page - kPageBytes);
      page_ = page;
    }
    records[count++] = to_record(id, stored);
    pass(range, id, order);
  }
  if (count < records.size()) {
    range.begin = range.end;
  }
  position_ = range.empty() || count == 0 ? std::nullopt : std::optional(records[count - 1].id);
  return count;
}

std::optional<Record> RecordCursor::take_merged(RecordRange& range, Order order) {
  const WriteBuffer::Records& changes = *buffered();
  while (!range.empty()) {
    // Stored records count only up to the nearest buffered change.
    const auto begin = changes.lower_bound(range.begin);
    const auto end = changes.lower_bound(range.end);
    const auto change = begin == end               ? changes.end()
                        : order == Order::kForward ? begin
                                                   : std::prev(end);
    RecordRange unchanged = range;
    if (change != changes.end()) {
      pass(unchanged, change->first, order == Order::kForward ? Order::kBackward : Order::kForward);
    }
    if (Record record; read_stored(unchanged, {&record, 1}, order) == 1) {
      pass(range, record.id, order);
      return record;
    }
    if (change == changes.end()) {
      break;
    }
    pass(range, change->first, order);
    if (change->second) {
      return Record{change->first, *change->second};
    }
  }
  range.begin = range.end;
  return std::nullopt;
}

size_t RecordCursor::read(RecordRange& range, std::span<Record> records, Order order) {
  if (buffered() == nullptr) {
    return read_stored(range, records, order);
  }
  size_t count = 0;
  for (std::optional<Record> record;
       count < records.size() && (record = take_merged(range, order));) {
    records[count++] = *record;
  }
  return count;
}

std::optional<Record> RecordCursor::first(RecordRange range, Order order) {
  Record record;
  return read(range, {&record, 1}, order) == 1 ? std::optional(record) : std::nullopt;
}

RecordRange RecordCursor::extent() {
  const std::optional<Record> lowest = first({});
  const std::optional<Record> highest = first({}, Order::kBackward);
  return lowest && highest ? RecordRange{lowest->id, highest->id + 1} : RecordRange{{}, {}};
}

void RecordCursor::write(RecordId id, uint32_t version, std::string_view payload, unsigned flags) {
  position_.reset();
  invariant(payload.size() <= Record::kLargestPayload, "a payload fits a record");
  const size_t size = Record::kHeaderBytes + payload.size();
  if (buffer_ != nullptr) {
    std::string stored(size, '\0');
    Record::encode(id, version, payload, stored.data());
    buffer_->records[slot_][id] = std::move(stored);
    return;
  }
  MDB_val key = key_for(id);
  MDB_val room{size, nullptr};
  check(mdb_cursor_put(cursor_.get(), &key, &room, flags | MDB_RESERVE));
  Record::encode(id, version, payload, static_cast<char*>(room.mv_data));
}

void RecordCursor::append(RecordId id, std::string_view payload) {
  write(id, 0, payload, MDB_APPEND);
}

void RecordCursor::put(RecordId id, uint32_t version, std::string_view payload) {
  write(id, version, payload, 0);
}

void RecordCursor::erase(RecordId id) {
  if (buffer_ != nullptr) {
    buffer_->records[slot_][id] = std::nullopt;
  } else if (find_stored(id)) {
    check(mdb_cursor_del(cursor_.get(), 0));
  }
}

int64_t RecordCursor::buffered_growth() {
  int64_t growth = 0;
  if (const WriteBuffer::Records* changes = buffered()) {
    for (const auto& [id, stored] : *changes) {
      growth +=
          static_cast<int>(stored.has_value()) - static_cast<int>(find_stored(id).has_value());
    }
  }
  return growth;
}

}  // namespace sheaf::storage
