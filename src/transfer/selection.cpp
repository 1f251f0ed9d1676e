#include "transfer/selection.h"

#include <fmt/core.h>

#include <algorithm>

namespace sheaf::transfer {

NamePattern::NamePattern(std::string_view pattern) : literals_(1) {
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '*') {
      literals_.emplace_back();
      continue;
    }
    at += pattern[at] == '\\' && at + 1 < pattern.size() ? 1 : 0;
    literals_.back().push_back(pattern[at]);
  }
}

std::optional<std::vector<std::string_view>> NamePattern::match(std::string_view name) const {
  if (!name.starts_with(literals_.front())) {
    return std::nullopt;
  }
  name.remove_prefix(literals_.front().size());
  std::vector<std::string_view> parts;
  for (size_t star = 1; star <= stars(); ++star) {
    const std::string& literal = literals_[star];
    const size_t found = star == stars() ? name.rfind(literal) : name.find(literal);
    if (found == std::string_view::npos) {
      return std::nullopt;
    }
    parts.push_back(name.substr(0, found));
    name.remove_prefix(found + literal.size());
  }
  return name.empty() ? std::optional(parts) : std::nullopt;
}

std::string NamePattern::fill(const std::vector<std::string_view>& parts) const {
  std::string name = literals_.front();
  for (size_t star = 0; star < stars(); ++star) {
    name.append(parts.at(star)).append(literals_[star + 1]);
  }
  return name;
}

bool Selection::has(std::string_view database_name, std::string_view collection_name) const {
  const std::string full_name = fmt::format("{}.{}", database_name, collection_name);
  const auto fits = [&](const NamePattern& pattern) {
    return pattern.match(full_name).has_value();
  };
  const auto begins = [&](const std::string& prefix) {
    return collection_name.starts_with(prefix);
  };
  return (database.empty() || database == database_name) &&
         (collection.empty() || collection == collection_name) &&
         !std::ranges::contains(excluded_collections, collection_name) &&
         std::ranges::none_of(excluded_prefixes, begins) && std::ranges::none_of(excluded, fits) &&
         (included.empty() || std::ranges::any_of(included, fits));
}

}  // namespace sheaf::transfer
