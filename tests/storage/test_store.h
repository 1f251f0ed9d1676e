#pragma once

#include <string>

#include "storage/entry_cursor.h"
#include "storage/lmdb.h"
#include "storage/page_reader.h"
#include "storage/record_cursor.h"
#include "storage/store.h"
#include "support/temporary_directory.h"

namespace sheaf::storage {

/// What is wrong with the pages of a store that nobody is writing to; empty if nothing is.
inline std::string page_faults(const DataFile& file) {
  PageReader pages(file);
  std::string text = pages.read_free_list().worst();
  TreeFaults faults;
  for (const auto& [name, tree] : pages.read_tables(faults)) {
    text += pages.walk(tree, tree.flags).worst();
  }
  return text + faults.worst() + (pages.count_unreached() > 0 ? "pages are lost" : "") +
         (pages.header_fault() ? "the header" : "") + (pages.is_truncated() ? "truncated" : "");
}

/// A store in a folder of its own, with one table of each kind.
struct TestStore {
  TestStore() {
    store.write([&](Transaction& transaction) {
      records = transaction.create_record_table();
      entries = transaction.create_entry_table();
    });
  }

  test::TemporaryDirectory directory;
  std::string path = directory / "store.sheaf";
  Store store{path, false};
  RecordTable records;
  EntryTable entries;
};

}  // namespace sheaf::storage
