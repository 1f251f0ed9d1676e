#include "catalog/name.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace sheaf::catalog {

void check_database_name(std::string_view database) {
  const auto is_forbidden = [](char letter) {
    return letter == '/' || letter == '\\' || letter == '.' || letter == ' ' || letter == '"' ||
           letter == '$' || letter == '\0';
  };
  if (database.empty() || database.size() > limits::kDatabaseNameBytes ||
      std::ranges::any_of(database, is_forbidden)) {
    fail(Code::kInvalidNamespace,
         "Invalid database name '{}': it needs 1 to {} bytes, with no space and none of /\\.\"$",
         database, limits::kDatabaseNameBytes);
  }
}

Name::Name(std::string_view database, std::string_view collection) : dot_(database.size()) {
  check_database_name(database);
  full_.assign(database).append(".").append(collection);
  if (collection.empty() || collection.starts_with('.') || collection.contains('\0') ||
      full_.size() > limits::kNamespaceBytes) {
    fail(Code::kInvalidNamespace,
         "Invalid namespace '{}': a collection's name is not empty, does not start with a dot, and "
         "has at most {} bytes with its database's",
         full_, limits::kNamespaceBytes);
  }
}

Name Name::parse(std::string_view full) {
  const size_t dot = full.find('.');
  return {full.substr(0, dot), dot == std::string_view::npos ? "" : full.substr(dot + 1)};
}

}  // namespace sheaf::catalog
