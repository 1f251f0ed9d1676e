#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf::transfer {

/// Text such as `films.*`, in which a star stands for any characters, and `\*` for a star.
class NamePattern {
 public:
  explicit NamePattern(std::string_view pattern);

  size_t stars() const { return literals_.size() - 1; }
  /// What each star stands for in `name`, if that fits.
  std::optional<std::vector<std::string_view>> match(std::string_view name) const;
  /// The name that has `parts` in place of the stars.
  std::string fill(const std::vector<std::string_view>& parts) const;

 private:
  /// The text before, between and after the stars.
  std::vector<std::string> literals_;
};

/// Which collections take part. Whatever is left empty restricts nothing.
struct Selection {
  std::string database;
  std::string collection;
  std::vector<std::string> excluded_collections;
  std::vector<std::string> excluded_prefixes;
  /// These match `database.collection`.
  std::vector<NamePattern> included;
  std::vector<NamePattern> excluded;

  bool has(std::string_view database_name, std::string_view collection_name) const;
};

}  // namespace sheaf::transfer
