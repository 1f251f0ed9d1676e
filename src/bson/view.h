#pragma once

#include <cstring>
#include <iterator>
#include <string>
#include <string_view>

#include "bson/value.h"

namespace sheaf::bson {

struct Field {
  std::string_view name;
  Value value;
};

/// A borrowed document or array. The bytes must be valid BSON (see `validate`), and outlive it.
class View {
 public:
  class Iterator {
   public:
    using value_type = Field;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const char* element, const char* end) : element_(element), end_(end) { settle(); }

    Field operator*() const {
      return {{element_ + 1, payload_ - 1}, Value::decode(type(), payload_)};
    }
    Iterator& operator++() {
      element_ = payload_ + payload_size(type(), payload_);
      settle();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return element_ >= end_; }

   private:
    Type type() const { return static_cast<Type>(*element_); }
    void settle() {
      if (element_ < end_) {
        payload_ = after_name(element_ + 1);
      }
    }

    const char* element_ = nullptr;
    const char* payload_ = nullptr;
    const char* end_ = nullptr;
  };

  /// The empty document.
  constexpr View() = default;
  constexpr explicit View(const char* data) : data_(data) {}

  const char* data() const { return data_; }
  uint32_t size() const { return load<uint32_t>(data_); }
  std::string_view bytes() const { return {data_, size()}; }
  bool empty() const { return data_[4] == '\0'; }

  Iterator begin() const { return {data_ + 4, data_ + size() - 1}; }
  static std::default_sentinel_t end() { return {}; }
  /// The first field; missing in an empty document.
  Field front() const { return empty() ? Field{} : *begin(); }

  /// The first field called `name`, or missing. Dots in `name` are ordinary characters.
  Value operator[](std::string_view name) const;
  bool contains(std::string_view name) const { return (*this)[name].is_present(); }

  /// These two walk the fields, so keep them out of loops.
  size_t count() const;
  Value at(size_t position) const;

  View copy_to(Arena& arena) const { return View(arena.copy(bytes()).data()); }

 private:
  // Names are short: a loop that the compiler can see beats a call to strlen.
  static const char* after_name(const char* name) {
    while (*name++ != '\0') {
    }
    return name;
  }

  const char* data_ = "\5\0\0\0";
};

inline Value View::operator[](std::string_view name) const {
  const char* const end = data_ + size() - 1;
  for (const char* element = data_ + 4; element < end;) {
    const auto type = static_cast<Type>(*element++);
    size_t matched = 0;
    while (matched < name.size() && element[matched] == name[matched] && name[matched] != '\0') {
      ++matched;
    }
    if (matched == name.size() && element[matched] == '\0') {
      return Value::decode(type, element + matched + 1);
    }
    const char* payload = after_name(element + matched);
    element = payload + payload_size(type, payload);
  }
  return {};
}

inline Value::Value(View document) : Value(Type::kDocument, document.bytes()) {}

inline Value Value::array(View items) {
  return {Type::kArray, items.bytes()};
}

inline View Value::as_view() const {
  return View(data_);
}

/// A document that owns its bytes. Views of it stay valid when it is moved.
class Document {
 public:
  Document() = default;
  explicit Document(View view) : bytes_(view.data(), view.data() + view.size()) {}

  View view() const { return bytes_.empty() ? View() : View(bytes_.data()); }
  operator View() const { return view(); }
  operator Value() const { return view(); }
  Value operator[](std::string_view name) const { return view()[name]; }

 private:
  std::vector<char> bytes_;
};

}  // namespace sheaf::bson
