#include "bson/builder.h"

#include <algorithm>

#include "base/limits.h"

namespace sheaf::bson {

Builder& Builder::append_all(View document) {
  const size_t size = document.size() - 5;
  std::memcpy(reserve(size), document.data() + 4, size);
  size_ += size;
  return *this;
}

Builder& Builder::open(Type type, std::string_view name) {
  const char* length = begin_field(type, name, 4);
  open_.push_back({static_cast<uint32_t>(length - data_), items_});
  items_ = 0;
  return *this;
}

Builder& Builder::push_container(Type type) {
  char digits[kIndexDigits];
  return open(type, next_index(digits));
}

Builder& Builder::close() {
  invariant(!open_.empty(), "a container is open");
  const Container container = open_.back();
  open_.pop_back();
  *reserve(1) = '\0';
  ++size_;
  store(data_ + container.start, static_cast<uint32_t>(size_ - container.start));
  items_ = container.outer_items;
  return *this;
}

void Builder::grow(size_t needed) {
  if (needed > limits::kIntermediateBytes) {
    fail(Code::kBSONObjectTooLarge, "a value grew past {} MB while it was being built",
         limits::kIntermediateBytes / limits::kMebibyte);
  }
  capacity_ = std::clamp(capacity_ * 2, needed, limits::kIntermediateBytes);
  auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
  std::memcpy(larger.get(), data_, size_);
  heap_ = std::move(larger);
  data_ = heap_.get();
}

Document document(std::initializer_list<Field> fields) {
  Builder builder;
  for (const Field& field : fields) {
    builder.append(field);
  }
  return builder.finish();
}

}  // namespace sheaf::bson
