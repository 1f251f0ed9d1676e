#pragma once

#include <fmt/core.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "base/code.h"

namespace sheaf {

/// The one exception type: MongoDB's code, and a message that says what to do.
class Error : public std::exception {
 public:
  /// `details` is empty, or a BSON document whose fields join the reply (`keyValue`, `errInfo`).
  Error(Code code, std::string message, std::string details = {});

  Code code() const { return code_; }
  const char* what() const noexcept override { return texts_->message.c_str(); }
  const std::string& details() const { return texts_->details; }

 private:
  struct Texts {
    std::string message;
    std::string details;
  };

  Code code_;
  /// Shared, so that copying an error cannot fail.
  std::shared_ptr<const Texts> texts_;
};

[[noreturn]] void fail_formatted(Code code, fmt::string_view format, fmt::format_args arguments);

/// Throws an Error with a formatted message.
template <typename... Arguments>
[[noreturn]] void fail(Code code, fmt::format_string<Arguments...> format,
                       Arguments&&... arguments) {
  fail_formatted(code, format, fmt::make_format_args(arguments...));
}

/// Throws "cannot `action` `subject`: reason" for the system call that just failed.
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view subject);

/// States what only a fault in Sheaf can make false. Bad input is never an invariant.
inline void invariant(bool holds, const char* expectation) {
  if (!holds) [[unlikely]] {
    fail(Code::kInternalError, "internal error: expected that {}", expectation);
  }
}

}  // namespace sheaf
