#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bson/builder.h"

namespace sheaf::transfer {

/// One column of a table: where its cells go in a document, and what they become.
class Column {
 public:
  /// With `has_type`, `heading` is as `zip.string()` or `born.date(2006-01-02)`. Throws BadValue.
  Column(std::string_view heading, bool has_type, char decimal_mark);

  /// A dotted path; empty for a column without a heading.
  const std::string& name() const { return name_; }
  std::string_view type_name() const;
  bool guesses_type() const { return guesses_type_; }

  /// The value of `cell`, which it may borrow; missing if the cell is not of this column's type.
  bson::Value convert(std::string_view cell, Arena& arena) const;

  /// A number if `cell` is one that loses nothing by it, and otherwise the text.
  bson::Value guess(std::string_view cell) const;

  struct Type;

 private:
  std::string name_;
  const Type* type_;
  /// What stood in the type's brackets; a date layout is translated for `absl::ParseTime`.
  std::string argument_;
  char decimal_mark_;
  bool guesses_type_ = true;
};

/// How columns with dotted names nest in a document.
class RowLayout {
 public:
  /// Throws BadValue if two columns claim one place. `numbers_are_positions` makes `a.0` an item.
  RowLayout(std::span<const Column> columns, bool numbers_are_positions);

  /// Appends the `values` that are present, one for each column.
  void write(std::span<const bson::Value> values, bson::Builder& document) const;

 private:
  struct Node {
    std::string name;
    /// For a node without children.
    size_t column = 0;
    bool is_array = false;
    std::vector<Node> children;

    bool is_present(std::span<const bson::Value> values) const;
    void write_children(std::span<const bson::Value> values, bson::Builder& document) const;
    void mark_arrays();
  };

  Node root_;
};

std::string_view trimmed(std::string_view text);

}  // namespace sheaf::transfer
