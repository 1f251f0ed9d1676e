#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "bson/builder.h"
#include "shell/javascript.h"

namespace sheaf::shell {

/// Turns BSON into JavaScript values and back.
///
/// It knows the primitives. The classes belong to `js/marshal.js`, which takes each object apart
/// into a BSON type number and up to two plain parts, and puts it together from the same.
class Converter {
 public:
  /// `marshal` is what that file exports.
  Converter(js::Runtime& runtime, js::Value marshal);

  js::Value to_script(bson::Value value);

  /// Adds the fields of `document`. Throws if it is not a document.
  void append_fields(bson::Builder& builder, js::Value document);
  void append(bson::Builder& builder, std::string_view name, js::Value value, int depth = 1);

 private:
  js::Value container_to_script(bson::View container, bool is_array);
  js::Value assemble(bson::Type type, js::Value first, js::Value second = nullptr);
  js::Value names_of(bson::View document);
  void define(js::Value object, std::string_view name, js::Value value);

  void append_object(bson::Builder& builder, std::string_view name, js::Value object, int depth);
  void append_pairs(bson::Builder& builder, js::Value pairs, int depth);
  /// The payload of a type that only a class stands for.
  std::string payload_of(bson::Type type, js::Value first, js::Value second, int depth);

  js::Runtime& runtime_;
  js::Rooted assemble_;
  js::Rooted take_apart_;
  js::Rooted remember_layout_;
  /// The documents of a result mostly share their field names.
  std::unordered_map<std::string, js::String> names_;
};

}  // namespace sheaf::shell
