#include "catalog/catalog.h"

#include <strings.h>

#include "base/limits.h"

namespace sheaf::catalog {
namespace {

constexpr std::string_view kCollectionPrefix = "collection/";

std::string row_key(const Name& name) {
  return std::string(kCollectionPrefix).append(name.full());
}

}  // namespace

CollectionPointer Catalog::parse(std::string_view key, storage::Row row) {
  const std::lock_guard lock(mutex_);
  if (cache_.size() > 2 * limits::kTables) {
    cache_.clear();  // Other processes drop collections without telling this one.
  }
  Cached& cached = cache_[std::string(key)];
  if (!cached.collection || row.stored.size() < sizeof(uint64_t) ||
      cached.checksum != row.checksum()) {
    const bson::View stored(row.verified_payload(key).data());
    cached = {row.checksum(),
              std::make_shared<Collection>(*name_in_row_key(key), Definition::from_bson(stored),
                                           cached.collection.get())};
  }
  return cached.collection;
}

void Catalog::verify_once(const storage::Transaction& transaction) {
  if (!is_verified_) {
    transaction.verify_rows();
    is_verified_ = true;
  }
}

CollectionPointer Catalog::find(const storage::Transaction& transaction, const Name& name) {
  const std::string key = row_key(name);
  const std::optional<storage::Row> row = transaction.row(key);
  if (!row) {
    verify_once(transaction);
    return nullptr;
  }
  return parse(key, *row);
}

CollectionPointer Catalog::get(const storage::Transaction& transaction, const Name& name) {
  CollectionPointer collection = find(transaction, name);
  if (!collection) {
    fail(Code::kNamespaceNotFound, "ns does not exist: {}", name.full());
  }
  return collection;
}

CollectionPointer Catalog::get_stored(const storage::Transaction& transaction, const Name& name) {
  CollectionPointer collection = get(transaction, name);
  refuse_view(*collection);
  return collection;
}

std::vector<CollectionPointer> Catalog::list(const storage::Transaction& transaction,
                                             std::string_view database) {
  const std::string prefix =
      std::string(kCollectionPrefix).append(database).append(database.empty() ? "" : ".");
  verify_once(transaction);
  std::vector<CollectionPointer> collections;
  transaction.for_each_row(prefix, [&](std::string_view key, storage::Row row) {
    collections.push_back(parse(key, row));
  });
  return collections;
}

CollectionPointer Catalog::create(storage::Transaction& transaction, const Name& name,
                                  bson::View options) {
  check_new_name(transaction, name);
  return save(transaction, name, Definition::create(transaction, options));
}

CollectionPointer Catalog::save(storage::Transaction& transaction, const Name& name,
                                const Definition& definition) {
  transaction.put_row(row_key(name), definition.to_bson().view().bytes());
  return find(transaction, name);
}

void Catalog::erase(storage::Transaction& transaction, const Name& name) {
  const std::string key = row_key(name);
  transaction.erase_row(key);
  const std::lock_guard lock(mutex_);
  cache_.erase(key);
}

void Catalog::drop(storage::Transaction& transaction, const Collection& collection) {
  collection.definition().drop_tables(transaction);
  erase(transaction, collection.name());
}

void Catalog::replace(storage::Transaction& transaction, const Name& name,
                      const Definition& definition) {
  if (const CollectionPointer existing = find(transaction, name)) {
    drop(transaction, *existing);
  }
  save(transaction, name, definition);
}

void Catalog::rename(storage::Transaction& transaction, const Collection& collection,
                     const Name& name) {
  erase(transaction, collection.name());
  replace(transaction, name, collection.definition());
}

std::optional<Name> name_in_row_key(std::string_view key) {
  return key.starts_with(kCollectionPrefix)
             ? std::optional(Name::parse(key.substr(kCollectionPrefix.size())))
             : std::nullopt;
}

void check_new_name(const storage::Transaction& transaction, const Name& name) {
  if (name.collection().contains('$')) {
    fail(Code::kInvalidNamespace, "a collection's name cannot hold a '$': {}", name.full());
  }
  const std::string own = fmt::format("{}{}.", kCollectionPrefix, name.database());
  transaction.for_each_row(kCollectionPrefix, [&](std::string_view key, storage::Row /*row*/) {
    if (key.size() > own.size() && strncasecmp(key.data(), own.data(), own.size()) == 0 &&
        !key.starts_with(own)) {
      fail(Code{13297}, "there is a database {}, and {} differs from it only in case",
           name_in_row_key(key)->database(), name.database());
    }
  });
}

void refuse_view(const Collection& collection) {
  if (collection.is_view()) {
    fail(Code::kCommandNotSupportedOnView, "Namespace {} is a view, not a collection",
         collection.name().full());
  }
}

}  // namespace sheaf::catalog
