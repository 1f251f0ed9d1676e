#include "storage/stored_entries.h"

#include <openssl/sha.h>

#include <algorithm>
#include <bit>

#include "storage/environment.h"

namespace sheaf::storage {
namespace {

uint64_t to_stored(Entry entry) {
  return std::byteswap(entry.bits);
}

}  // namespace

StoredEntries::StoredEntries(const Transaction& transaction, EntryTable table)
    : transaction_(transaction),
      cursor_(transaction, transaction.table_handle(Pool::kEntries, table.slot)),
      slot_(table.slot) {}

bool StoredEntries::move(int operation, std::string_view key, Entry entry) {
  uint64_t stored_entry = to_stored(entry);
  MDB_val name = to_lmdb(key);
  MDB_val value{sizeof stored_entry, &stored_entry};
  if (cursor_.get() == nullptr ||
      !found(mdb_cursor_get(cursor_.get(), &name, &value, static_cast<MDB_cursor_op>(operation)))) {
    return false;
  }
  if (operation == MDB_GET_BOTH_RANGE) {
    check(mdb_cursor_get(cursor_.get(), &name, &value, MDB_GET_CURRENT));
  }
  if (value.mv_size != sizeof stored_entry) [[unlikely]] {
    fail_with_status(MDB_CORRUPTED);
  }
  // Moves within one key do not always report it.
  if (operation != MDB_NEXT_DUP && operation != MDB_PREV_DUP && operation != MDB_LAST_DUP) {
    key_ = from_lmdb(name);
  }
  entry_ = Entry(load_big_endian(static_cast<const char*>(value.mv_data)));
  return true;
}

std::string_view StoredEntries::stored_form(std::string_view key) {
  if (!is_long(key)) {
    return key;
  }
  // Keys that collide would be one key, so the hash must withstand whoever chooses them.
  unsigned char hash[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), hash);
  stored_form_.assign(key.substr(0, kPrefixBytes)).append(hash, hash + kHashBytes);
  return stored_form_;
}

std::string StoredEntries::side_key(std::string_view stored) const {
  std::string key;
  append_big_endian(key, slot_);
  return key.append(stored.substr(std::min(stored.size(), kPrefixBytes)));
}

std::string_view StoredEntries::whole_key(std::string_view stored) {
  if (!side_cursor_) {
    side_cursor_.emplace(transaction_, transaction_.environment_->long_key_table());
  }
  const std::string key = side_key(stored);
  MDB_val name = to_lmdb(key);
  MDB_val whole{};
  check(mdb_cursor_get(side_cursor_->get(), &name, &whole, MDB_SET));
  return from_lmdb(whole);
}

void StoredEntries::load_run(std::string_view key) {
  if (key.substr(0, kPrefixBytes) == run_prefix_) {
    return;
  }
  run_prefix_ = key.substr(0, kPrefixBytes);
  run_.clear();
  for (bool more = move(MDB_SET_RANGE, run_prefix_ + '\0'); more && key_.starts_with(run_prefix_);
       more = move(MDB_NEXT_NODUP)) {
    run_.push_back(whole_key(key_));
  }
  std::ranges::sort(run_);
}

ptrdiff_t StoredEntries::position_in_run(std::string_view key) {
  load_run(key);
  return std::ranges::lower_bound(run_, key) - run_.begin();
}

bool StoredEntries::enter_run(ptrdiff_t position, bool forward) {
  if (position < 0) {
    return arrive(move(MDB_SET_RANGE, run_prefix_ + '\0') ? move(MDB_PREV_NODUP) : move(MDB_LAST),
                  false);
  }
  if (position >= std::ssize(run_)) {
    return arrive(move(MDB_SET_RANGE, run_prefix_ + std::string(kHashBytes, '\xFF')), true);
  }
  if (!move(MDB_SET_KEY, stored_form(run_[position]))) {
    fail_with_status(MDB_CORRUPTED);
  }
  key_ = run_[position];
  return forward || count() == 1 || move(MDB_LAST_DUP);
}

bool StoredEntries::arrive(bool moved, bool forward) {
  if (!moved || !is_long(key_)) [[likely]] {
    return moved;
  }
  load_run(key_);
  return enter_run(forward ? 0 : std::ssize(run_) - 1, forward);
}

void StoredEntries::forget_run_if_writing() {
  if (transaction_.mode() == Transaction::Mode::kWrite) {
    run_prefix_.clear();
  }
}

bool StoredEntries::seek_exact(std::string_view key, Entry from) {
  forget_run_if_writing();
  if (key.empty() ||
      !move(from == Entry() ? MDB_SET_KEY : MDB_GET_BOTH_RANGE, stored_form(key), from)) {
    return false;
  }
  if (is_long(key)) {
    key_ = whole_key(key_);
  }
  return true;
}

bool StoredEntries::seek(std::string_view key, Entry from) {
  if (from != Entry()) {
    return seek_exact(key, from) || seek(std::string(key) + '\0', {});
  }
  forget_run_if_writing();
  if (is_long(key)) {
    return enter_run(position_in_run(key), true);
  }
  return arrive(key.empty() ? move(MDB_FIRST) : move(MDB_SET_RANGE, key), true);
}

bool StoredEntries::seek_before(std::string_view key, Entry limit) {
  return seek(key, limit) ? previous() : arrive(move(MDB_LAST), false);
}

bool StoredEntries::next_in_key() {
  return move(MDB_NEXT_DUP);
}

bool StoredEntries::next_key() {
  return is_long(key_) ? enter_run(position_in_run(key_) + 1, true)
                       : arrive(move(MDB_NEXT_NODUP), true);
}

bool StoredEntries::next() {
  return is_long(key_) ? next_in_key() || next_key() : arrive(move(MDB_NEXT), true);
}

bool StoredEntries::previous() {
  if (!is_long(key_)) {
    return arrive(move(MDB_PREV), false);
  }
  return (count() > 1 && move(MDB_PREV_DUP)) || enter_run(position_in_run(key_) - 1, false);
}

size_t StoredEntries::count() const {
  size_t entries = 0;
  check(mdb_cursor_count(cursor_.get(), &entries));
  return entries;
}

void StoredEntries::read_key(std::vector<Entry>& entries) {
  const size_t total = count();
  if (total == 1) {
    entries.push_back(entry_);  // LMDB gives no page for a key with one entry.
    return;
  }
  MDB_val name{};
  MDB_val page{};
  MDB_cursor_op operation = MDB_GET_MULTIPLE;
  for (size_t read = 0; read < total; operation = MDB_NEXT_MULTIPLE) {
    check(mdb_cursor_get(cursor_.get(), &name, &page, operation));
    const size_t size = page.mv_size / sizeof(Entry);
    if (size == 0) [[unlikely]] {
      fail_with_status(MDB_CORRUPTED);
    }
    entries.resize(entries.size() + size);
    const char* stored = static_cast<const char*>(page.mv_data);
    for (Entry& entry : std::span(entries).last(size)) {
      entry = Entry(load_big_endian(stored));
      stored += sizeof(Entry);
    }
    read += size;
  }
}

void StoredEntries::insert(std::string_view key, Entry entry) {
  uint64_t stored_entry = to_stored(entry);
  MDB_val name = to_lmdb(stored_form(key));
  MDB_val value{sizeof stored_entry, &stored_entry};
  check(mdb_cursor_put(cursor_.get(), &name, &value, 0));
  if (is_long(key)) {
    const std::string side = side_key(stored_form_);
    MDB_val side_name = to_lmdb(side);
    MDB_val whole = to_lmdb(key);
    check(mdb_put(transaction_.handle_, transaction_.environment_->long_key_table(), &side_name,
                  &whole, 0));
  }
}

void StoredEntries::append(std::string_view key, std::span<const Entry> entries,
                           bool continues_key) {
  if (is_long(key)) {
    for (const Entry entry : entries) {
      insert(key, entry);
    }
    return;
  }
  MDB_val name = to_lmdb(key);
  if (!continues_key) {
    uint64_t first = to_stored(entries.front());
    MDB_val value{sizeof first, &first};
    check(mdb_cursor_put(cursor_.get(), &name, &value, MDB_APPEND));
    entries = entries.subspan(1);
  }
  if (!entries.empty()) {
    std::vector<uint64_t> stored(entries.size());
    std::ranges::transform(entries, stored.begin(), to_stored);
    MDB_val values[2] = {{sizeof(Entry), stored.data()}, {stored.size(), nullptr}};
    check(mdb_cursor_put(cursor_.get(), &name, values, MDB_MULTIPLE | MDB_APPENDDUP));
  }
}

bool StoredEntries::erase(std::string_view key, Entry entry) {
  // Deleting through a cursor skips entries or crashes on tables with duplicates in LMDB 0.9.
  uint64_t stored_entry = to_stored(entry);
  MDB_val name = to_lmdb(stored_form(key));
  MDB_val value{sizeof stored_entry, &stored_entry};
  MDB_txn* const transaction = transaction_.handle_;
  const MDB_dbi table = mdb_cursor_dbi(cursor_.get());
  if (!found(mdb_del(transaction, table, &name, &value))) {
    return false;
  }
  if (is_long(key) && !found(mdb_get(transaction, table, &name, &value))) {
    const std::string side = side_key(stored_form_);
    MDB_val side_name = to_lmdb(side);
    check(mdb_del(transaction, transaction_.environment_->long_key_table(), &side_name, nullptr));
  }
  return true;
}

void StoredEntries::erase_long_keys() {
  const CursorHandle side(transaction_, transaction_.environment_->long_key_table());
  const std::string prefix = side_key({});
  while (true) {
    MDB_val name = to_lmdb(prefix);
    MDB_val whole{};
    if (!found(mdb_cursor_get(side.get(), &name, &whole, MDB_SET_RANGE)) ||
        !from_lmdb(name).starts_with(prefix)) {
      return;
    }
    check(mdb_cursor_del(side.get(), 0));
  }
}

}  // namespace sheaf::storage
