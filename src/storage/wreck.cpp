#include "storage/wreck.h"

#include <functional>

#include "storage/lmdb.h"
#include "storage/transaction.h"

namespace sheaf::storage {
namespace {

void visit_if_intact(Wreck::RecordVisitor visit, std::string_view key, std::string_view stored) {
  if (key.size() == sizeof(RecordId)) {
    if (const Record record{{load<uint64_t>(key.data())}, stored}; record.is_intact()) {
      visit(record);
    }
  }
}

}  // namespace

Wreck::Wreck(const DataFile& file)
    : pages_(file),
      knows_free_pages_(!pages_.header_fault() && pages_.read_free_list().worst().empty()) {
  TreeFaults faults;
  tables_ = pages_.read_tables(faults);
  read_rows(file);
}

void Wreck::read_rows(const DataFile& file) {
  const auto keep = [&](std::string_view key, std::string_view stored) {
    const Row row{stored};
    if (row.is_intact(key)) {
      rows_.emplace(key, row.verified_payload(key));
    }
  };
  const auto catalog = tables_.find(kCatalogTable);
  if (catalog != tables_.end()) {
    pages_.walk(catalog->second, 0, keep);
  }
  has_all_rows_ = catalog != tables_.end() && rows_.size() == catalog->second.entries;
  if (!has_all_rows_) {
    PageReader all_pages(file);
    all_pages.read_free_list();
    all_pages.visit_unreached(keep);
  }
}

std::optional<uint64_t> Wreck::read(RecordTable table, RecordVisitor visit) {
  const auto tree = tables_.extract(kRecordLayout.table_name(table.slot));
  if (!tree) {
    return std::nullopt;
  }
  pages_.walk(tree.mapped(), kRecordLayout.flags, std::bind_front(visit_if_intact, visit));
  return tree.mapped().entries;
}

void Wreck::read_strays(RecordVisitor visit) {
  pages_.visit_unreached(std::bind_front(visit_if_intact, visit));
}

}  // namespace sheaf::storage
