#include "catalog/unfinished_work.h"

namespace sheaf::catalog {
namespace {

constexpr std::string_view kWorkPrefix = "work/";

std::string work_key(int64_t token) {
  std::string key(kWorkPrefix);
  append_little_endian(key, token);
  return key;
}

std::optional<Definition> hidden_in(std::string_view key, storage::Row row) {
  const bson::View stored(row.verified_payload(key).data());
  return stored.empty() ? std::nullopt : std::optional(Definition::from_bson(stored));
}

void drop_unfinished_indexes(Catalog& catalog, storage::Transaction& transaction, int64_t token) {
  for (const CollectionPointer& collection : catalog.list(transaction)) {
    Definition definition = collection->definition();
    const size_t dropped = std::erase_if(definition.indexes, [&](const IndexDefinition& index) {
      const bool owned = index.build && index.build->owner == token;
      if (owned) {
        index.drop_tables(transaction);
      }
      return owned;
    });
    if (dropped > 0) {
      catalog.save(transaction, collection->name(), definition);
    }
  }
}

void give_back(Catalog& catalog, int64_t token) {
  const std::string key = work_key(token);
  if (!catalog.store().read().row(key)) {
    return;
  }
  const auto undo = [&](storage::Transaction& transaction) {
    const std::optional<storage::Row> row = transaction.row(key);
    if (const std::optional<Definition> hidden = row ? hidden_in(key, *row) : std::nullopt) {
      hidden->drop_tables(transaction);
    }
    drop_unfinished_indexes(catalog, transaction, token);
    transaction.erase_row(key);
  };
  catalog.store().write(undo, storage::WriteSize::kLarge);
}

}  // namespace

UnfinishedWork::UnfinishedWork(Catalog& catalog)
    : catalog_(catalog), claim_(catalog.store().file().claim()) {}

UnfinishedWork::~UnfinishedWork() {
  try {
    give_back(catalog_, token());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The disk may be full. The claim ends here all the same, so a later sweep tries again.
  }
}

void UnfinishedWork::record(storage::Transaction& transaction, const Definition* hidden) const {
  const bson::Document stored = hidden != nullptr ? hidden->to_bson() : bson::Document();
  transaction.put_row(work_key(token()), stored.view().bytes());
}

void UnfinishedWork::complete(storage::Transaction& transaction) const {
  transaction.erase_row(work_key(token()));
}

void reclaim_abandoned_work(Catalog& catalog) {
  std::vector<int64_t> tokens;
  catalog.store().read().for_each_row(kWorkPrefix, [&](std::string_view key, storage::Row row) {
    row.verified_payload(key);
    tokens.push_back(load<int64_t>(key.data() + kWorkPrefix.size()));
  });
  for (const int64_t token : tokens) {
    if (catalog.store().is_writable() && !catalog.store().file().is_claimed(token)) {
      give_back(catalog, token);
    }
  }
}

bool is_work_row_key(std::string_view key) {
  return key.starts_with(kWorkPrefix);
}

std::vector<Definition> hidden_collections(const storage::Transaction& transaction) {
  std::vector<Definition> definitions;
  transaction.for_each_row(kWorkPrefix, [&](std::string_view key, storage::Row row) {
    if (std::optional<Definition> hidden = hidden_in(key, row)) {
      definitions.push_back(std::move(*hidden));
    }
  });
  return definitions;
}

}  // namespace sheaf::catalog
