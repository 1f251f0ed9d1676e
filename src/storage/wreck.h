#pragma once

#include <map>
#include <optional>
#include <string>

#include "storage/format.h"
#include "storage/page_reader.h"

namespace sheaf::storage {

/// Reads what is left of a damaged store, which LMDB might not even open. It changes nothing, and
/// gives only rows and records whose checksums hold.
class Wreck {
 public:
  using RecordVisitor = FunctionRef<void(const Record&)>;

  /// `file` must outlive it, and nobody may be writing to it.
  explicit Wreck(const DataFile& file);

  /// The payloads of the catalog's rows.
  const std::map<std::string, std::string>& rows() const { return rows_; }
  /// If not, whole collections may be unknown.
  bool has_all_rows() const { return has_all_rows_; }
  /// If not, deleted records and old versions may be among the strays.
  bool knows_free_pages() const { return knows_free_pages_; }

  /// Visits the records that a table still leads to. Returns how many it should have, if known.
  std::optional<uint64_t> read(RecordTable table, RecordVisitor visit);
  /// Last: visits the records in use that no table read so far has led to.
  void read_strays(RecordVisitor visit);

 private:
  void read_rows(const DataFile& file);

  PageReader pages_;
  std::map<std::string, Tree> tables_;
  std::map<std::string, std::string> rows_;
  bool has_all_rows_ = true;
  bool knows_free_pages_;
};

}  // namespace sheaf::storage
