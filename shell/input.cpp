#include "shell/input.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>

namespace sheaf::shell {
namespace {

/// `text` without the blank space and `//` comments that it starts with.
std::string_view skip_to_code(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with("//")) {
      return text;
    }
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
}

}  // namespace

bool Input::receive() {
  if (!ctrl_c_.wait_until_readable(STDIN_FILENO)) {
    return false;
  }
  std::array<char, 65536> chunk;
  const ssize_t size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, chunk.data(), chunk.size()));
  if (size <= 0) {
    return false;
  }
  bytes_.erase(0, std::exchange(taken_, 0)).append(chunk.data(), size);
  return true;
}

bool Input::receive_without_waiting() {
  pollfd input{STDIN_FILENO, POLLIN};
  return poll(&input, 1, 0) == 1 && receive();
}

void Input::await(std::string_view text) {
  size_t searched = 0;
  while (unread().find(text, searched) == std::string_view::npos) {
    searched = unread().size() - std::min(unread().size(), text.size());
    if (!receive()) {
      return;
    }
  }
}

std::optional<char> Input::take_byte() {
  if (unread().empty() && !receive()) {
    return std::nullopt;
  }
  return bytes_[taken_++];
}

std::optional<std::string> Input::take_line() {
  await("\n");
  if (unread().empty()) {
    return std::nullopt;
  }
  std::string line(unread().substr(0, unread().find('\n')));
  taken_ = std::min(taken_ + line.size() + 1, bytes_.size());
  return line;
}

bool Input::take(std::string_view text) {
  if (!unread().starts_with(text)) {
    return false;
  }
  taken_ += text.size();
  return true;
}

bool Input::continues_statement() {
  constexpr size_t kEnoughToTell = 8;
  while (skip_to_code(unread()).size() < kEnoughToTell && receive_without_waiting()) {
  }
  const std::string_view next = skip_to_code(unread());
  if (next.starts_with('.')) {
    return next.size() > 1 && std::isdigit(static_cast<uint8_t>(next[1])) == 0;
  }
  const std::string_view word = next.substr(0, next.find_first_of(" \t\r\n({"));
  return word == "else" || word == "catch" || word == "finally";
}

}  // namespace sheaf::shell
