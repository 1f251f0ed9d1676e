#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bson/builder.h"
#include "catalog/catalog.h"

/// Users as they are stored: one document each in `admin.system.users`, in MongoDB's shape.
namespace sheaf::commands {

const catalog::Name& accounts_collection();

/// A role on a database.
struct Grant {
  std::string_view role;
  std::string_view database;

  bool operator==(const Grant&) const = default;
};

/// Pushes each as `{role, db}` onto an open array.
void append_grants(std::span<const Grant> grants, bson::Builder& array);

struct Account {
  storage::RecordId record;
  bson::Document document;

  /// "database.name".
  std::string_view id() const { return text_of(document, "_id"); }
  std::string_view name() const { return text_of(document, "user"); }
  std::string_view database() const { return text_of(document, "db"); }

  /// Whether `holds` is true of one of its grants, which borrow from this account.
  bool any_grant(FunctionRef<bool(Grant)> holds) const;
  std::vector<Grant> grants() const;

  /// Anyone who can write the collection can store any shape, so a wrong type counts as empty.
  static std::string_view text_of(bson::View document, std::string_view field);
};

/// The accounts that one transaction sees.
class Accounts {
 public:
  Accounts(catalog::Catalog& catalog, const storage::Transaction& transaction);

  bool empty() const;
  std::vector<Account> all() const;
  std::optional<Account> find(std::string_view database, std::string_view name) const;
  /// The document that `account` has now, or nothing if that user has been dropped.
  std::optional<bson::View> current_form_of(const Account& account) const;

 private:
  const storage::Transaction& transaction_;
  catalog::CollectionPointer collection_;
};

}  // namespace sheaf::commands
