#include "commands/accounts.h"

#include <algorithm>

#include "storage/record_cursor.h"

namespace sheaf::commands {

const catalog::Name& accounts_collection() {
  static const catalog::Name name("admin", "system.users");
  return name;
}

void append_grants(std::span<const Grant> grants, bson::Builder& array) {
  for (const auto& [role, database] : grants) {
    array.push_document().append("role", role).append("db", database).close();
  }
}

std::string_view Account::text_of(bson::View document, std::string_view field) {
  const bson::Value value = document[field];
  return value.is_string() ? value.as_string() : "";
}

bool Account::any_grant(FunctionRef<bool(Grant)> holds) const {
  const bson::Value roles = document["roles"];
  return roles.is_array() && std::ranges::any_of(roles.as_view(), [&](const bson::Field& item) {
           return item.value.is_document() && holds({text_of(item.value.as_view(), "role"),
                                                     text_of(item.value.as_view(), "db")});
         });
}

std::vector<Grant> Account::grants() const {
  std::vector<Grant> grants;
  any_grant([&](Grant grant) {
    grants.push_back(grant);
    return false;
  });
  return grants;
}

Accounts::Accounts(catalog::Catalog& catalog, const storage::Transaction& transaction)
    : transaction_(transaction), collection_(catalog.find(transaction, accounts_collection())) {
  if (collection_ && collection_->is_view()) {
    collection_.reset();
  }
}

bool Accounts::empty() const {
  return !collection_ || transaction_.size_of(collection_->documents()).entries == 0;
}

std::vector<Account> Accounts::all() const {
  std::vector<Account> accounts;
  if (!collection_) {
    return accounts;
  }
  storage::RecordCursor cursor(transaction_, collection_->documents());
  storage::Record record;
  for (storage::RecordRange range; cursor.read(range, {&record, 1}) == 1;) {
    accounts.push_back({record.id, bson::Document(bson::View(record.verified_payload().data()))});
  }
  return accounts;
}

std::optional<Account> Accounts::find(std::string_view database, std::string_view name) const {
  for (Account& account : all()) {
    if (account.database() == database && account.name() == name) {
      return std::move(account);
    }
  }
  return std::nullopt;
}

std::optional<bson::View> Accounts::current_form_of(const Account& account) const {
  const std::optional<storage::Record> record =
      collection_
          ? storage::RecordCursor(transaction_, collection_->documents()).find(account.record)
          : std::nullopt;
  if (!record) {
    return std::nullopt;
  }
  // A collection that is dropped and made again numbers its records afresh.
  const bson::View document(record->verified_payload().data());
  const auto is_kept = [&](std::string_view field) {
    return document[field].is_identical_to(account.document[field]);
  };
  return is_kept("_id") && is_kept("userId") ? std::optional(document) : std::nullopt;
}

}  // namespace sheaf::commands
