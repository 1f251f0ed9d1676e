#include "shell/line_editor.h"

#include <fmt/core.h>
#include <histedit.h>
#include <langinfo.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwchar>

namespace sheaf::shell {
namespace {

constexpr int kHistoryEntries = 1000;
constexpr char kEscape = '\x1b';
// A terminal that is asked to brackets pasted text with ESC and these.
constexpr std::string_view kPasteStart = "[200~";
constexpr std::string_view kPasteEnd = "[201~";

/// libedit drops whatever is not ASCII unless the locale's encoding is UTF-8.
EditLine* create_editor() {
  std::setlocale(LC_CTYPE, "");
  if (std::string_view(nl_langinfo(CODESET)) != "UTF-8") {
    std::setlocale(LC_CTYPE, "C.UTF-8");
  }
  return el_init("sheaf", stdin, stdout, stderr);
}

std::string history_file() {
  if (const char* named = std::getenv("SHEAF_HISTORY")) {
    return named;
  }
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.sheaf_history";
}

void ask_for_bracketed_paste(bool wanted) {
  const char* kind = std::getenv("TERM");
  if (kind != nullptr && std::string_view(kind) != "dumb") {
    fmt::print("{}[?2004{}", kEscape, wanted ? 'h' : 'l');
  }
  std::fflush(stdout);
}

void print_in_columns(const std::vector<std::string>& words) {
  winsize terminal{.ws_col = 80};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal);
  const size_t width = std::ranges::max(words, {}, &std::string::size).size() + 2;
  const size_t columns = std::max<size_t>(terminal.ws_col / width, 1);
  for (size_t index = 0; index < words.size(); ++index) {
    fmt::print("{}{:{}}", index % columns == 0 ? "\n" : "", words[index], width);
  }
  fmt::print("\n");
}

}  // namespace

LineEditor::LineEditor(Input& input, Completer completer)
    : input_(input),
      completer_(std::move(completer)),
      history_file_(history_file()),
      history_(history_init(), history_end),
      editor_(create_editor(), el_end) {
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, kHistoryEntries);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, history_file_.c_str());

  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* self) { return of(self).prompt_.c_str(); });
  el_wset(
      editor, EL_GETCFN, +[](EditLine* self, wchar_t* character) {
        const std::optional<wchar_t> next = of(self).next_character();
        *character = next.value_or(L'\0');
        return next ? 1 : 0;
      });
  el_set(
      editor, EL_ADDFN, "complete", "Complete the word",
      +[](EditLine* self, int /*key*/) { return of(self).complete(); });
  for (const auto& [keys, action] : {std::pair{"^I", "complete"},
                                     {"^R", "em-inc-search-prev"},
                                     {"^W", "ed-delete-prev-word"},
                                     {"\\e[3~", "ed-delete-next-char"},
                                     {"\\e[1;5C", "em-next-word"},
                                     {"\\e[1;5D", "ed-prev-word"}}) {
    el_set(editor, EL_BIND, keys, action, nullptr);
  }
}

LineEditor& LineEditor::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

std::optional<std::string> LineEditor::read(std::string prompt) {
  prompt_ = std::move(prompt);
  el_resize(editor_.get());
  // Keys that arrive between the prompt and the change of mode would be echoed twice.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  ask_for_bracketed_paste(true);
  int count = 0;
  const char* text = el_gets(editor_.get(), &count);
  ask_for_bracketed_paste(false);
  if (text == nullptr || CtrlC::is_pressed()) {
    input_.discard();
    pasting_ = false;
    return std::nullopt;
  }
  if (pasting_ && input_.take(fmt::format("{}{}", kEscape, kPasteEnd))) {
    pasting_ = false;
  }
  std::string line = text;
  if (line.ends_with('\n')) {
    line.pop_back();
  }
  return line;
}

std::optional<wchar_t> LineEditor::next_character() {
  std::mbstate_t state{};
  while (const std::optional<char> byte = input_.take_byte()) {
    wchar_t character = 0;
    if (*byte == kEscape && input_.take(kPasteStart)) {
      pasting_ = true;
      input_.await(kPasteEnd);
    } else if (*byte == kEscape && input_.take(kPasteEnd)) {
      pasting_ = false;
    } else if (const size_t size = std::mbrtowc(&character, &*byte, 1, &state); size <= 1) {
      return character;
    } else if (size == static_cast<size_t>(-1)) {
      state = {};
    }
  }
  return std::nullopt;
}

unsigned char LineEditor::complete() {
  const LineInfo& line = *el_line(editor_.get());
  const std::string before(line.buffer, line.cursor);
  if (pasting_ || before.empty() || before.ends_with(' ') || before.ends_with('\t')) {
    el_insertstr(editor_.get(), "\t");
    return CC_REFRESH;
  }
  const auto [word, candidates] = completer_(before);
  if (candidates.empty()) {
    return CC_REFRESH_BEEP;
  }
  const std::string& first = candidates.front();
  const std::string shared(first.begin(), std::ranges::mismatch(first, candidates.back()).in1);
  if (shared.size() > word.size()) {
    el_insertstr(editor_.get(), shared.substr(word.size()).c_str());
  } else if (candidates.size() > 1) {
    print_in_columns(candidates);
    return CC_REDISPLAY;
  }
  return CC_REFRESH;
}

void LineEditor::remember(const std::string& statement) {
  HistEvent event;
  history(history_.get(), &event, H_ENTER, statement.c_str());
  // libedit gives the file mode 0600.
  history(history_.get(), &event, H_SAVE, history_file_.c_str());
}

}  // namespace sheaf::shell
