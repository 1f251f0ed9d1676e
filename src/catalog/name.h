#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace sheaf::catalog {

/// The name of a collection or a view, with its database.
class Name {
 public:
  Name() = default;
  /// Throws InvalidNamespace for what cannot be a name.
  Name(std::string_view database, std::string_view collection);
  /// From `database.collection`.
  static Name parse(std::string_view full);

  /// `database.collection`.
  const std::string& full() const { return full_; }
  std::string_view database() const { return std::string_view(full_).substr(0, dot_); }
  std::string_view collection() const { return std::string_view(full_).substr(dot_ + 1); }

  auto operator<=>(const Name&) const = default;

 private:
  std::string full_ = ".";
  size_t dot_ = 0;
};

/// Throws InvalidNamespace for what cannot be the name of a database.
void check_database_name(std::string_view database);

}  // namespace sheaf::catalog
