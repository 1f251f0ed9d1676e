#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "base/error.h"
#include "bson/view.h"
#include "sheaf/document.h"

namespace sheaf {

/// Converts between the public types and the internal ones that they carry as opaque bytes.
struct ValueAccess {
  template <typename Public, typename Internal>
  static void put(Public& outer, const Internal& inner) {
    static_assert(sizeof outer.opaque_ == sizeof inner && std::is_trivially_copyable_v<Internal>);
    std::memcpy(outer.opaque_.data(), &inner, sizeof inner);
  }

  template <typename Internal, typename Public>
  static Internal get(const Public& outer) {
    Internal inner;
    std::memcpy(static_cast<void*>(&inner), outer.opaque_.data(), sizeof inner);
    return inner;
  }

  /// `view` must be valid.
  static Document own(bson::View view) {
    Document document;
    document.bytes_.assign(view.data(), view.data() + view.size());
    return document;
  }
};

inline bson::Value internal(const Value& value) {
  return ValueAccess::get<bson::Value>(value);
}

inline bson::View view_of(const Document& document) {
  return internal(document).as_view();
}

inline Value published(bson::Value value) {
  Value outer;
  ValueAccess::put(outer, value);
  return outer;
}

/// Runs `action`, and turns the internal exception into the public one.
auto with_public_errors(auto&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Failure(std::to_underlying(error.code()), error.what());
  }
}

}  // namespace sheaf
