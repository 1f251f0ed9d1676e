#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "catalog/collection.h"
#include "storage/store.h"

namespace sheaf::catalog {

/// The collections of a store. The file is the only truth: each call reads or writes the rows of
/// the transaction that it is given, and only the parsing of them is cached. Thread-safe.
class Catalog {
 public:
  explicit Catalog(storage::Store& store) : store_(store) {}

  storage::Store& store() const { return store_; }

  /// Null if there is none.
  CollectionPointer find(const storage::Transaction& transaction, const Name& name);
  /// Throws NamespaceNotFound if there is none.
  CollectionPointer get(const storage::Transaction& transaction, const Name& name);
  /// As `get`, and throws CommandNotSupportedOnView for a view.
  CollectionPointer get_stored(const storage::Transaction& transaction, const Name& name);

  /// Those of one database, or of all if it is empty, in the order of their names.
  std::vector<CollectionPointer> list(const storage::Transaction& transaction,
                                      std::string_view database = {});

  /// `options` are normalised, and nothing has that name yet.
  CollectionPointer create(storage::Transaction& transaction, const Name& name,
                           bson::View options = {});
  CollectionPointer save(storage::Transaction& transaction, const Name& name,
                         const Definition& definition);
  void drop(storage::Transaction& transaction, const Collection& collection);

  /// Gives `definition` the name `name`, and drops what had it.
  void replace(storage::Transaction& transaction, const Name& name, const Definition& definition);
  void rename(storage::Transaction& transaction, const Collection& collection, const Name& name);

 private:
  struct Cached {
    uint64_t checksum;
    CollectionPointer collection;
  };

  CollectionPointer parse(std::string_view key, storage::Row row);
  void erase(storage::Transaction& transaction, const Name& name);

  storage::Store& store_;
  /// Damage must not pass for the absence of a collection, least of all that of the users.
  void verify_once(const storage::Transaction& transaction);

  std::atomic<bool> is_verified_ = false;
  std::mutex mutex_;
  std::unordered_map<std::string, Cached> cache_;
};

/// The collection that the catalog row under `key` defines, if it defines one.
std::optional<Name> name_in_row_key(std::string_view key);

/// Throws CommandNotSupportedOnView if `collection` is a view.
void refuse_view(const Collection& collection);

/// Throws unless a collection or a view may be given `name`.
void check_new_name(const storage::Transaction& transaction, const Name& name);

}  // namespace sheaf::catalog
