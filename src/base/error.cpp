#include "base/error.h"

#include <cerrno>
#include <system_error>

namespace sheaf {

Error::Error(Code code, std::string message, std::string details)
    : code_(code), texts_(std::make_shared<const Texts>(std::move(message), std::move(details))) {}

void fail_formatted(Code code, fmt::string_view format, fmt::format_args arguments) {
  throw Error(code, fmt::vformat(format, arguments));
}

void fail_with_errno(std::string_view action, std::string_view subject) {
  const int number = errno;
  const bool full = number == ENOSPC || number == EDQUOT || number == EFBIG;
  fail(full ? Code::kOutOfDiskSpace : Code::kFileStreamFailed, "cannot {} {}: {}", action, subject,
       std::generic_category().message(number));
}

}  // namespace sheaf
