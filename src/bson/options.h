#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "bson/view.h"

namespace sheaf::bson {

/// Reads the named options of a command, a stage or an index, and refuses wrong types.
/// An absent or null option gives nothing. Borrows `document` and `owner`.
class Options {
 public:
  /// `owner` names the document in messages: "find", "$lookup".
  Options(View document, std::string_view owner) : document_(document), owner_(owner) {}
  /// Throws FailedToParse unless `value` is a document.
  static Options of(Value value, std::string_view owner);

  /// Throws for any field that is in neither list, so that no option is silently ignored.
  const Options& allow(std::initializer_list<std::string_view> names,
                       std::span<const std::string_view> more_names = {}) const;

  View view() const { return document_; }
  Value operator[](std::string_view name) const { return document_[name]; }
  bool has(std::string_view name) const { return !document_[name].is_nullish(); }

  /// A boolean or a number.
  bool flag(std::string_view name, bool otherwise = false) const;
  /// A number of any type, without its fraction.
  std::optional<int64_t> integer(std::string_view name) const;
  /// As `integer`, and not negative.
  std::optional<int64_t> count(std::string_view name) const;
  std::optional<double> number(std::string_view name) const;
  std::optional<std::string_view> string(std::string_view name) const;
  std::optional<View> document(std::string_view name) const;
  std::optional<View> array(std::string_view name) const;

  /// Each throws IDLFailedToParse if the option is absent.
  Value required(std::string_view name) const;
  std::string_view required_string(std::string_view name) const;
  View required_document(std::string_view name) const;
  View required_array(std::string_view name) const;

 private:
  /// The option, which is nullish or has the rank of `type`.
  Value typed(std::string_view name, Type type) const;
  void require(bool present, std::string_view name) const;

  View document_;
  std::string_view owner_;
};

}  // namespace sheaf::bson
