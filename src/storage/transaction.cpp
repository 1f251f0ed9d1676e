#include "storage/transaction.h"

#include <xxhash.h>

#include "base/error.h"
#include "base/limits.h"
#include "storage/environment.h"
#include "storage/record_cursor.h"
#include "storage/stored_entries.h"

namespace sheaf::storage {
namespace {

/// Each of these rows has one byte for each slot of a pool: '1' if it is taken and '0' if not.
constexpr std::string_view kSlotRows[] = {"slots/records", "slots/entries"};

/// Clients decide how long these last, so they must leave snapshots for ordinary reads.
constexpr unsigned kMostBuffered = limits::kSnapshots / 2;

uint64_t row_checksum(std::string_view key, std::string_view payload) {
  return XXH3_64bits_withSeed(payload.data(), payload.size(), XXH3_64bits(key.data(), key.size()));
}

std::string taken_slots(const Transaction& transaction, std::string_view key) {
  const std::optional<Row> row = transaction.row(key);
  return std::string(row ? row->verified_payload(key) : "");
}

}  // namespace

bool Row::is_intact(std::string_view key) const {
  return stored.size() >= sizeof(uint64_t) &&
         checksum() == row_checksum(key, stored.substr(sizeof(uint64_t)));
}

std::string_view Row::verified_payload(std::string_view key) const {
  if (!is_intact(key)) {
    fail(Code::kDataCorruptionDetected,
         "the store is damaged: a catalog row fails its checksum; run `sheaf check`");
  }
  return stored.substr(sizeof(uint64_t));
}

Transaction::Transaction(Mode mode)
    : mode_(mode), buffer_(mode == Mode::kBuffered ? std::make_unique<WriteBuffer>() : nullptr) {}

Transaction::Transaction(Environment& environment, Mode mode) : Transaction(mode) {
  environment_ = &environment;
  if (buffer_ && ++environment.buffered_transactions() > kMostBuffered) {
    fail(Code::kOperationFailed, "{} transactions are open already; end some first", kMostBuffered);
  }
  // A handle that opens after LMDB's transaction has begun is of no use to it.
  for (bool settled = false; !settled;) {
    pool_sizes_ = {environment.pool_size(Pool::kRecords), environment.pool_size(Pool::kEntries)};
    handle_ = mode == Mode::kWrite ? environment.begin_write() : environment.begin_read();
    settled = pool_sizes_[0] == environment.pool_size(Pool::kRecords) &&
              pool_sizes_[1] == environment.pool_size(Pool::kEntries);
    if (!settled) {
      mdb_txn_abort(std::exchange(handle_, nullptr));
    }
  }
}

Transaction::~Transaction() {
  if (buffer_ && environment_ != nullptr) {
    --environment_->buffered_transactions();
  }
  if (handle_ == nullptr) {
    return;
  }
  if (mode_ == Mode::kWrite) {
    mdb_txn_abort(handle_);
  } else {
    environment_->end_read(handle_);
  }
}

void Transaction::commit() {
  check(mdb_txn_commit(std::exchange(handle_, nullptr)));
}

void Transaction::all_or_nothing(FunctionRef<void()> work) {
  if (mode_ != Mode::kWrite) {
    work();
    return;
  }
  MDB_txn* const outer = handle_;
  check(mdb_txn_begin(environment_->handle(), outer, 0, &handle_));
  try {
    work();
  } catch (...) {
    mdb_txn_abort(std::exchange(handle_, outer));
    throw;
  }
  check(mdb_txn_commit(std::exchange(handle_, outer)));
}

uint64_t Transaction::sequence() const {
  return handle_ != nullptr ? mdb_txn_id(handle_) : 0;
}

std::optional<Row> Transaction::row(std::string_view key) const {
  if (buffer_) {
    if (const auto buffered = buffer_->rows.find(key); buffered != buffer_->rows.end()) {
      return buffered->second ? std::optional(Row{*buffered->second}) : std::nullopt;
    }
  }
  MDB_val name = to_lmdb(key);
  MDB_val stored{};
  const std::lock_guard lock(cursor_mutex_);
  if (handle_ == nullptr ||
      !found(mdb_get(handle_, environment_->catalog_table(), &name, &stored))) {
    return std::nullopt;
  }
  return Row{from_lmdb(stored)};
}

void Transaction::for_each_row(std::string_view prefix,
                               FunctionRef<void(std::string_view, Row)> visit) const {
  std::map<std::string_view, Row> rows;
  if (handle_ != nullptr) {
    const CursorHandle cursor(*this, environment_->catalog_table());
    MDB_val key = to_lmdb(prefix);
    MDB_val stored{};
    for (MDB_cursor_op move = prefix.empty() ? MDB_FIRST : MDB_SET_RANGE;
         found(mdb_cursor_get(cursor.get(), &key, &stored, move)) &&
         from_lmdb(key).starts_with(prefix);
         move = MDB_NEXT) {
      rows.emplace_hint(rows.end(), from_lmdb(key), Row{from_lmdb(stored)});
    }
  }
  if (buffer_) {
    for (const auto& [key, stored] : buffer_->rows) {
      rows.erase(key);
      if (stored && key.starts_with(prefix)) {
        rows.emplace(key, Row{*stored});
      }
    }
  }
  for (const auto& [key, row] : rows) {
    visit(key, row);
  }
}

void Transaction::verify_rows() const {
  if (handle_ == nullptr) {
    return;
  }
  const CursorHandle cursor(*this, environment_->catalog_table());
  MDB_val key{};
  MDB_val stored{};
  std::string_view previous;
  size_t rows = 0;
  for (; found(mdb_cursor_get(cursor.get(), &key, &stored, MDB_NEXT)) && previous < from_lmdb(key);
       ++rows) {
    previous = from_lmdb(key);
    Row{from_lmdb(stored)}.verified_payload(previous);
  }
  MDB_stat statistics{};
  const std::lock_guard lock(cursor_mutex_);
  check(mdb_stat(handle_, environment_->catalog_table(), &statistics));
  if (rows != statistics.ms_entries) {
    fail_with_status(MDB_CORRUPTED);
  }
}

void Transaction::put_row(std::string_view key, std::string_view payload) {
  std::string stored;
  append_little_endian(stored, row_checksum(key, payload));
  stored.append(payload);
  if (buffer_) {
    buffer_->rows[std::string(key)] = std::move(stored);
    return;
  }
  MDB_val name = to_lmdb(key);
  MDB_val value = to_lmdb(stored);
  check(mdb_put(handle_, environment_->catalog_table(), &name, &value, 0));
}

void Transaction::erase_row(std::string_view key) {
  if (buffer_) {
    buffer_->rows[std::string(key)] = std::nullopt;
    return;
  }
  MDB_val name = to_lmdb(key);
  found(mdb_del(handle_, environment_->catalog_table(), &name, nullptr));
}

std::optional<unsigned> Transaction::table_handle(Pool pool, uint32_t slot) const {
  if (slot < pool_sizes_[static_cast<size_t>(pool)]) {
    return environment_->table(pool, slot);
  }
  if (!buffer_) {
    fail_with_status(MDB_CORRUPTED);
  }
  return std::nullopt;
}

uint32_t Transaction::take_slot(Pool pool) {
  const std::string_view key = kSlotRows[static_cast<size_t>(pool)];
  std::string taken = taken_slots(*this, key);
  const size_t slot = std::min(taken.find('0'), taken.size());
  if (!buffer_ && slot >= pool_sizes_[static_cast<size_t>(pool)]) {
    throw PoolExhausted{pool};
  }
  put_row(key, taken.replace(slot, 1, 1, '1'));
  return static_cast<uint32_t>(slot);
}

void Transaction::release_slot(Pool pool, uint32_t slot) {
  invariant(mode_ == Mode::kWrite, "only a write drops a table");
  const std::string_view key = kSlotRows[static_cast<size_t>(pool)];
  check(mdb_drop(handle_, *table_handle(pool, slot), 0));
  put_row(key, taken_slots(*this, key).replace(slot, 1, 1, '0'));
}

RecordTable Transaction::create_record_table() {
  return {take_slot(Pool::kRecords)};
}

EntryTable Transaction::create_entry_table() {
  return {take_slot(Pool::kEntries)};
}

void Transaction::drop(RecordTable table) {
  release_slot(Pool::kRecords, table.slot);
}

void Transaction::drop(EntryTable table) {
  StoredEntries(*this, table).erase_long_keys();
  release_slot(Pool::kEntries, table.slot);
}

Slots Transaction::slots_in_use() const {
  const auto list = [&](Pool pool) {
    const std::string taken = taken_slots(*this, kSlotRows[static_cast<size_t>(pool)]);
    std::vector<uint32_t> slots;
    for (uint32_t slot = 0; slot < taken.size(); ++slot) {
      if (taken[slot] == '1') {
        slots.push_back(slot);
      }
    }
    return slots;
  };
  return {list(Pool::kRecords), list(Pool::kEntries)};
}

TableSize Transaction::stored_size(Pool pool, uint32_t slot) const {
  MDB_stat statistics{};
  if (const std::optional<unsigned> table = table_handle(pool, slot)) {
    const std::lock_guard lock(cursor_mutex_);
    check(mdb_stat(handle_, *table, &statistics));
  }
  const size_t pages =
      statistics.ms_branch_pages + statistics.ms_leaf_pages + statistics.ms_overflow_pages;
  return {statistics.ms_entries, pages * statistics.ms_psize};
}

TableSize Transaction::size_of(RecordTable table) const {
  TableSize size = stored_size(Pool::kRecords, table.slot);
  if (buffer_ && buffer_->records.contains(table.slot)) {
    size.entries += RecordCursor(*this, table).buffered_growth();
  }
  return size;
}

TableSize Transaction::size_of(EntryTable table) const {
  TableSize size = stored_size(Pool::kEntries, table.slot);
  // LMDB does not count the pages of keys that have many entries.
  size.bytes = std::max(size.bytes, size.entries * sizeof(Entry));
  return size;
}

CursorHandle::CursorHandle(const Transaction& transaction, std::optional<unsigned> table)
    : mutex_(transaction.cursor_mutex_) {
  if (table) {
    const std::lock_guard lock(mutex_);
    check(mdb_cursor_open(transaction.handle_, *table, &cursor_));
  }
}

CursorHandle::~CursorHandle() {
  const std::lock_guard lock(mutex_);
  mdb_cursor_close(cursor_);
}

}  // namespace sheaf::storage
