#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/stored_entries.h"

namespace sheaf::storage {

/// Reads and writes one entry table, in the order of (key, entry). Keys are not empty, and may have
/// any length. It must not outlive its transaction.
///
/// Each move says whether there was anywhere to go. After a move that fails, `read_key`, or any
/// write in the transaction, seek again before stepping.
class EntryCursor {
 public:
  EntryCursor(const Transaction& transaction, EntryTable table);

  /// To the first pair that is not below (`key`, `from`).
  bool seek(std::string_view key, Entry from = {});
  /// To the last pair that is below (`key`, `limit`).
  bool seek_before(std::string_view key, Entry limit = {});
  /// To the first entry of exactly `key` that is not below `from`.
  bool seek_exact(std::string_view key, Entry from = {});

  bool next();
  bool previous();
  /// To the next entry of the same key.
  bool next_in_key();
  /// To the first entry of the next key.
  bool next_key();

  /// Valid until the cursor moves.
  std::string_view key() const { return merging_ ? position_.first : stored_.key(); }
  Entry entry() const { return merging_ ? position_.second : stored_.entry(); }

  /// How many entries this key has, without reading them.
  size_t count();
  /// Appends every entry of this key, many times faster than stepping. The cursor must be on the
  /// first of them; afterwards only `next_key` and the seeks are allowed.
  void read_key(std::vector<Entry>& entries);

  /// `key` must not borrow from the transaction.
  void insert(std::string_view key, Entry entry);
  /// Says whether the entry was there.
  bool erase(std::string_view key, Entry entry);
  /// Adds sorted `entries` after everything in the table, which is several times faster and keeps
  /// pages full. With `continues_key`, `key` is in the table already, anywhere, and they
  /// need only follow its own entries.
  void append(std::string_view key, std::span<const Entry> entries, bool continues_key);

 private:
  using Position = std::pair<std::string, Entry>;

  /// Whether the transaction has buffered writes to this table, which reads must then merge.
  bool start_merging();
  bool merge_from(const Position& from);
  bool merge_before(const Position& limit);

  StoredEntries stored_;
  WriteBuffer* buffer_;
  uint32_t slot_;
  const WriteBuffer::Entries* merging_ = nullptr;
  Position position_;
};

}  // namespace sheaf::storage
