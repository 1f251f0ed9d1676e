#pragma once

#include <initializer_list>
#include <string_view>

#include "base/error.h"
#include "bson/view.h"

namespace sheaf::bson {

/// Writes one document or array, front to back.
///
/// Inside an array use `push`, which numbers the items; inside a document use `append`. Names must
/// hold no null byte, and values must not borrow from this builder. Growing past
/// `limits::kIntermediateBytes` throws BSONObjectTooLarge.
class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// Adds a field, unless `value` is missing.
  Builder& append(std::string_view name, Value value) {
    if (value.is_present()) {
      value.encode(begin_field(value.type(), name, value.encoded_size()));
    }
    return *this;
  }
  Builder& append(Field field) { return append(field.name, field.value); }
  /// Adds every field of `document`.
  Builder& append_all(View document);

  /// Adds an array item; a missing one becomes null.
  Builder& push(Value value) {
    char digits[kIndexDigits];
    return append(next_index(digits), value.is_present() ? value : Value::null());
  }

  /// Each starts a nested container, which takes what follows until `close`.
  Builder& open_document(std::string_view name) { return open(Type::kDocument, name); }
  Builder& open_array(std::string_view name) { return open(Type::kArray, name); }
  Builder& push_document() { return push_container(Type::kDocument); }
  Builder& push_array() { return push_container(Type::kArray); }
  Builder& close();

  /// Bytes so far, which is one less than the finished size when nothing is left open.
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }

  /// What has been built, valid until the builder next changes. Nothing may be left open.
  View view() {
    *reserve(1) = '\0';
    store(data_, static_cast<uint32_t>(size_ + 1));
    return View(data_);
  }
  Document finish() { return Document(view()); }
  View finish(Arena& arena) { return view().copy_to(arena); }

  /// Starts again, and keeps the memory.
  void clear() {
    size_ = 4;
    items_ = 0;
    open_.clear();
  }

 private:
  static constexpr size_t kIndexDigits = 10;
  static constexpr size_t kInlineBytes = 256;

  struct Container {
    uint32_t start;
    uint32_t outer_items;
  };

  char* reserve(size_t more) {
    if (size_ + more > capacity_) [[unlikely]] {
      grow(size_ + more);
    }
    return data_ + size_;
  }

  /// Writes the type and the name, and returns room for the payload.
  char* begin_field(Type type, std::string_view name, size_t payload_size) {
    const size_t total = name.size() + 2 + payload_size;
    char* element = reserve(total);
    size_ += total;
    element[0] = static_cast<char>(type);
    name.copy(element + 1, name.size());
    element[name.size() + 1] = '\0';
    return element + name.size() + 2;
  }

  std::string_view next_index(char (&digits)[kIndexDigits]) {
    char* first = std::end(digits);
    uint32_t index = items_++;
    do {
      *--first = static_cast<char>('0' + index % 10);
      index /= 10;
    } while (index != 0);
    return {first, std::end(digits)};
  }

  Builder& open(Type type, std::string_view name);
  Builder& push_container(Type type);
  void grow(size_t needed);

  char inline_[kInlineBytes];
  std::unique_ptr<char[]> heap_;
  char* data_ = inline_;
  size_t size_ = 4;
  size_t capacity_ = kInlineBytes;
  uint32_t items_ = 0;
  std::vector<Container> open_;
};

/// `document({{"n", 1}, {"ok", 1.0}})`. Missing values are left out.
Document document(std::initializer_list<Field> fields);

/// An array of `items`, which convert to Value, in `arena`.
template <typename Items>
Value array_of(const Items& items, Arena& arena) {
  Builder builder;
  for (const auto& item : items) {
    builder.push(item);
  }
  return Value::array(builder.finish(arena));
}

}  // namespace sheaf::bson
