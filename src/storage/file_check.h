#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/format.h"
#include "storage/page_reader.h"

namespace sheaf::storage {

/// Examines the pages of a store, table by table, so that only sound tables are handed to LMDB.
/// PageReader's rule about other writers applies. Each table may be examined once.
class FileCheck {
 public:
  /// Examines what every table depends on: the free list, the list of tables and the catalog.
  explicit FileCheck(const DataFile& file);

  /// Sentences on the damage that belongs to no table which the caller has asked about.
  const std::vector<std::string>& faults() const { return faults_; }

  TreeFaults examine(RecordTable table);
  TreeFaults examine(EntryTable table);

  /// Examines all remaining tables, and whether every page is accounted for.
  void finish();

 private:
  TreeFaults examine(const std::string& name, unsigned flags);
  void note(std::string_view subject, const TreeFaults& faults);

  PageReader pages_;
  std::map<std::string, Tree> unexamined_;
  std::vector<std::string> faults_;
  bool is_sound_ = true;
};

}  // namespace sheaf::storage
