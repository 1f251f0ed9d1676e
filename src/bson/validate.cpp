#include "bson/validate.h"

#include <simdjson.h>

#include "base/error.h"

namespace sheaf::bson {
namespace {

constexpr uint8_t kOldBinarySubtype = 2;
/// A level takes at least a type byte, an empty name, a length and a terminator.
constexpr size_t kBytesPerLevel = 7;

void require(bool holds, const char* fault) {
  if (!holds) [[unlikely]] {
    fail(Code::kInvalidBSON, "invalid BSON: {}", fault);
  }
}

/// Consumes the bytes of one container, never reading past them.
class Validator {
 public:
  Validator(std::string_view bytes, int depth, int max_depth)
      : rest_(bytes), depth_(depth), max_depth_(max_depth) {}

  bool at_end() const { return rest_.empty(); }

  void document() {
    if (depth_ >= max_depth_) {
      fail(Code::kOverflow, "a document may be nested at most {} levels deep", max_depth_);
    }
    const std::string_view body = sized_body();
    require(body.ends_with('\0'), "a document does not end with a null byte");
    Validator fields(body.substr(0, body.size() - 1), depth_ + 1, max_depth_);
    while (!fields.at_end()) {
      const auto type = static_cast<Type>(fields.take(1).front());
      fields.terminated_text();
      fields.value(type);
    }
  }

 private:
  std::string_view take(size_t size) {
    require(size <= rest_.size(), "a value runs past the end of its document");
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  size_t length() { return load<uint32_t>(take(4).data()); }

  /// What follows a length that counts itself.
  std::string_view sized_body() {
    const size_t size = length();
    require(size > 4, "a length is too small");
    return take(size - 4);
  }

  /// Says whether the text is ASCII.
  bool terminated_text() {
    size_t size = 0;
    char bits = 0;
    for (; size < rest_.size() && rest_[size] != '\0'; ++size) {
      bits |= rest_[size];
    }
    const std::string_view text = take(size + 1);
    const bool is_ascii = (bits & 0x80) == 0;
    require(is_ascii || is_valid_utf8(text), "a name is not UTF-8");
    return is_ascii;
  }

  void string() {
    const std::string_view text = take(length());
    require(text.ends_with('\0'), "a string does not end with a null byte");
    require(is_valid_utf8(text), "a string is not UTF-8");
  }

  void binary() {
    const std::string_view payload = take(length() + 1);
    require(payload.front() != kOldBinarySubtype ||
                (payload.size() >= 5 && load<uint32_t>(payload.data() + 1) == payload.size() - 5),
            "the two lengths of a binary value disagree");
  }

  void code_with_scope() {
    Validator parts(sized_body(), depth_, max_depth_);
    parts.string();
    parts.document();
    require(parts.at_end(), "code with a scope is longer than its parts");
  }

  void value(Type type) {
    switch (type) {
      case Type::kString:
      case Type::kSymbol:
      case Type::kCode:
        return string();
      case Type::kDocument:
      case Type::kArray:
        return document();
      case Type::kBinary:
        return binary();
      case Type::kCodeWithScope:
        return code_with_scope();
      case Type::kBool:
        return require(static_cast<uint8_t>(take(1).front()) <= 1, "a boolean is neither 0 nor 1");
      case Type::kRegex:
        terminated_text();
        return require(terminated_text(), "the options of a regular expression are not ASCII");
      case Type::kDbPointer:
        string();
        take(sizeof(ObjectId));
        return;
      case Type::kMinKey:
      case Type::kMaxKey:
        return;
      default:
        require(type != Type::kMissing && type <= Type::kDecimal, "a type byte is unknown");
        take(payload_size(type, rest_.data()));
    }
  }

  std::string_view rest_;
  int depth_;
  int max_depth_;
};

}  // namespace

View validate(std::string_view bytes, int max_depth) {
  Validator validator(bytes, 0, max_depth);
  validator.document();
  require(validator.at_end(), "bytes follow the end of the document");
  return View(bytes.data());
}

bool is_valid_utf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

bool is_valid(std::string_view bytes, int max_depth) {
  try {
    validate(bytes, max_depth);
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool is_deeper_than(View document, int levels) {
  if (levels <= 0) {
    return true;
  }
  if (document.size() < levels * kBytesPerLevel) {
    return false;
  }
  for (const auto& [name, value] : document) {
    if ((value.is_document() || value.is_array()) && is_deeper_than(value.as_view(), levels - 1)) {
      return true;
    }
  }
  return false;
}

}  // namespace sheaf::bson
