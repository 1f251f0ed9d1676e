#include "transfer/console.h"

#include <fmt/core.h>
#include <unicode/utf8.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace sheaf::transfer {

std::string printable(std::string_view text, std::string_view kept) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  std::string shown;
  for (size_t next = 0; next < text.size();) {
    const size_t at = next;
    UChar32 character = 0;
    U8_NEXT(bytes, next, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
    const bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0);
    if (is_control && !kept.contains(text[at])) {
      shown.append(fmt::format("\\x{:02x}", bytes[next - 1]));
    } else {
      shown.append(text.substr(at, next - at));
    }
  }
  return shown;
}

Console::Console(bool quiet, bool shows_progress)
    : quiet_(quiet), shows_progress_(!quiet && shows_progress && isatty(STDERR_FILENO) != 0) {}

Console::~Console() {
  erase_bar();
}

void Console::note(std::string_view text) {
  if (!quiet_) {
    warn(text);
  }
}

void Console::warn(std::string_view text) {
  erase_bar();
  std::fprintf(stderr, "%s\n", printable(text).c_str());
}

void Console::omit(std::string_view text) {
  has_omissions_ = true;
  warn(text);
}

void Console::progress(uint64_t documents, double share) {
  constexpr size_t kWidth = 30;
  constexpr double kSecondsBetweenDraws = 0.1;
  if (!shows_progress_ || (bar_shown_ && since_drawn_.seconds() < kSecondsBetweenDraws)) {
    return;
  }
  std::string bar;
  if (share >= 0) {
    share = std::min(share, 1.0);
    bar = fmt::format("[{:.<{}}] {:3.0f}%  ", std::string(static_cast<size_t>(share * kWidth), '#'),
                      kWidth, share * 100);
  }
  std::fputs(fmt::format("\r{}{} documents\x1b[K", bar, documents).c_str(), stderr);
  bar_shown_ = true;
  since_drawn_ = {};
}

void Console::erase_bar() {
  if (bar_shown_) {
    std::fputs("\r\x1b[K", stderr);
    bar_shown_ = false;
  }
}

}  // namespace sheaf::transfer
