#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "shell/input.h"

struct editline;
struct history;

namespace sheaf::shell {

struct Completions {
  /// The word before the cursor, with which every candidate starts.
  std::string word;
  /// In order.
  std::vector<std::string> candidates;
};

/// Reads lines at a terminal, with editing, history, completion and pasting.
class LineEditor {
 public:
  using Completer = std::function<Completions(std::string_view before_cursor)>;

  LineEditor(Input& input, Completer completer);

  /// The next line without its line break, or nothing for Ctrl-D or Ctrl-C.
  std::optional<std::string> read(std::string prompt);

  /// Adds to the history, which lives in `$SHEAF_HISTORY`, else `~/.sheaf_history`.
  void remember(const std::string& statement);

 private:
  static LineEditor& of(editline* editor);
  std::optional<wchar_t> next_character();
  /// Gives one of libedit's CC_ answers.
  unsigned char complete();

  Input& input_;
  Completer completer_;
  std::string prompt_;
  std::string history_file_;
  /// Inside pasted text a tab is a tab.
  bool pasting_ = false;
  std::unique_ptr<history, void (*)(history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
};

}  // namespace sheaf::shell
