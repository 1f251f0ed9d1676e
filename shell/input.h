#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shell/ctrl_c.h"

namespace sheaf::shell {

/// Standard input, with a view of what has arrived and is not yet taken.
class Input {
 public:
  explicit Input(const CtrlC& ctrl_c) : ctrl_c_(ctrl_c) {}

  /// Each waits, and gives nothing at the end or on Ctrl-C. A line comes without its line break.
  std::optional<char> take_byte();
  std::optional<std::string> take_line();

  /// Takes `text` if it comes next and has arrived.
  bool take(std::string_view text);

  /// Waits until `text` has arrived, or no more can.
  void await(std::string_view text);

  /// Whether what has arrived goes on with what cannot start a statement: `.sort(`, or `else`.
  bool continues_statement();

  void discard() { taken_ = bytes_.size(); }

 private:
  std::string_view unread() const { return std::string_view(bytes_).substr(taken_); }
  /// Waits for more. Gives false at the end or on Ctrl-C.
  bool receive();
  bool receive_without_waiting();

  const CtrlC& ctrl_c_;
  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace sheaf::shell
