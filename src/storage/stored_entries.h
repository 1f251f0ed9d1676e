#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/transaction.h"

namespace sheaf::storage {

/// The committed half of an EntryCursor, which has the contracts: one LMDB table, made to look as
/// if its keys could have any length.
///
/// LMDB takes keys of 511 bytes. A longer key than kPrefixBytes is stored as that many bytes and a
/// 128-bit hash, with the whole key in a side table. Long keys with one prefix therefore lie
/// together but in the order of their hashes, so a scan that meets such a run sorts it first.
class StoredEntries {
 public:
  StoredEntries(const Transaction& transaction, EntryTable table);

  bool seek(std::string_view key, Entry from);
  bool seek_before(std::string_view key, Entry limit);
  bool seek_exact(std::string_view key, Entry from = {});
  bool next();
  bool next_in_key();
  bool next_key();
  bool previous();

  std::string_view key() const { return key_; }
  Entry entry() const { return entry_; }
  size_t count() const;
  void read_key(std::vector<Entry>& entries);

  void insert(std::string_view key, Entry entry);
  void append(std::string_view key, std::span<const Entry> entries, bool continues_key);
  bool erase(std::string_view key, Entry entry);
  /// Removes this table's rows from the side table.
  void erase_long_keys();

 private:
  static constexpr size_t kPrefixBytes = 495;
  static constexpr size_t kHashBytes = 16;

  static bool is_long(std::string_view key) { return key.size() > kPrefixBytes; }

  /// One LMDB cursor operation. It leaves `key_` as stored, which for a long key is not whole.
  bool move(int operation, std::string_view key = {}, Entry entry = {});
  /// After `move` has reached a new key from either side, makes it the right whole key.
  bool arrive(bool moved, bool forward);

  std::string_view stored_form(std::string_view key);
  std::string side_key(std::string_view stored) const;
  std::string_view whole_key(std::string_view stored);
  void load_run(std::string_view key);
  /// Any write since the last seek may have changed the run, or moved the pages that it borrows.
  void forget_run_if_writing();
  /// Goes to the `position`th key of the run, or out of the run if that is past either end.
  bool enter_run(ptrdiff_t position, bool forward);
  ptrdiff_t position_in_run(std::string_view key);

  const Transaction& transaction_;
  CursorHandle cursor_;
  std::optional<CursorHandle> side_cursor_;
  uint32_t slot_;
  std::string_view key_;
  Entry entry_;
  std::string stored_form_;
  std::string run_prefix_;
  std::vector<std::string_view> run_;
};

}  // namespace sheaf::storage
