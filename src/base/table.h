#pragma once

#include <iterator>
#include <string_view>

namespace sheaf {

/// The row of a static table whose `name` is `name`, or null.
template <typename Table>
constexpr auto find_by_name(const Table& table, std::string_view name)
    -> decltype(&*std::begin(table)) {
  for (const auto& row : table) {
    if (row.name == name) {
      return &row;
    }
  }
  return nullptr;
}

template <typename Table>
constexpr bool names_are_unique(const Table& table) {
  for (const auto& row : table) {
    if (find_by_name(table, row.name) != &row) {
      return false;
    }
  }
  return true;
}

}  // namespace sheaf
