#include "storage/file_check.h"

#include "storage/lmdb.h"

namespace sheaf::storage {

FileCheck::FileCheck(const DataFile& file) : pages_(file) {
  if (pages_.header_fault()) {
    faults_.push_back(fmt::format("the file {}", pages_.header_fault()->what()));
  }
  note("the free list", pages_.read_free_list());
  TreeFaults faults;
  unexamined_ = pages_.read_tables(faults);
  note("the list of tables", faults);
  for (const char* name : {kFormatTable, kCatalogTable, kLongKeyTable}) {
    note(fmt::format("the table '{}'", name), examine(name, 0));
  }
}

void FileCheck::note(std::string_view subject, const TreeFaults& faults) {
  if (!faults.worst().empty()) {
    faults_.push_back(fmt::format("in {}, {}", subject, faults.worst()));
  }
}

TreeFaults FileCheck::examine(const std::string& name, unsigned flags) {
  const auto table = unexamined_.extract(name);
  TreeFaults faults = table ? pages_.walk(table.mapped(), flags)
                            : TreeFaults{"the table is missing, or has two owners", {}};
  is_sound_ &= faults.structure.empty();
  return faults;
}

TreeFaults FileCheck::examine(RecordTable table) {
  return examine(kRecordLayout.table_name(table.slot), kRecordLayout.flags);
}

TreeFaults FileCheck::examine(EntryTable table) {
  return examine(kEntryLayout.table_name(table.slot), kEntryLayout.flags);
}

void FileCheck::finish() {
  while (!unexamined_.empty()) {
    const std::string name = unexamined_.begin()->first;
    const PoolLayout& pool = name.starts_with(kEntryLayout.prefix) ? kEntryLayout : kRecordLayout;
    note(fmt::format("the table '{}'", name), examine(name, pool.flags));
  }
  // Behind a broken tree lie pages that cannot be reached, which is no news.
  if (const uint64_t lost = pages_.count_unreached(); lost > 0 && is_sound_ && faults_.empty()) {
    faults_.push_back(fmt::format("{} pages are neither in use nor free", lost));
  }
}

}  // namespace sheaf::storage
