#include "shell/shell.h"

#include <unistd.h>

#include <algorithm>

#include "shell/input.h"
#include "shell/line_editor.h"
#include "shell/natives.h"

namespace sheaf::shell {
namespace {

/// Where source comes from, which decides what becomes of its value. `js/main.js` has the table.
constexpr std::string_view kFile = "file";
constexpr std::string_view kEvaluation = "evaluation";
constexpr std::string_view kLastEvaluation = "lastEvaluation";
constexpr std::string_view kPipe = "pipe";
constexpr std::string_view kPrompt = "prompt";

/// Feeds source to the scripts. The loops are here because Ctrl-C unwinds all JavaScript, and
/// because promises settle only once it has returned.
class Shell {
 public:
  explicit Shell(const Options& options)
      : options_(options), main_(runtime_.root(load_scripts(host_))), input_(host_.ctrl_c) {
    runtime_.on_unhandled_rejection(runtime_.get(main_.get(), "noteRejection"));
  }

  int run() {
    const bool has_work = !options_.evaluations.empty() || !options_.script_files.empty();
    if (!start() || !run_evaluations() || !run_files()) {
      return 1;
    }
    if (has_work && !options_.stay) {
      return 0;
    }
    return isatty(STDIN_FILENO) != 0 ? run_prompt() : run_pipe();
  }

 private:
  js::Value call(std::string_view function, std::initializer_list<js::Value> arguments = {}) {
    return runtime_.call(runtime_.get(main_.get(), function), arguments);
  }

  js::Value text(std::string_view value) const { return runtime_.string(value); }

  /// Reports what `action` throws, and tells whether it returned.
  template <typename Action>
  bool attempt(std::string_view origin, Action action, std::string_view place = {}) {
    try {
      action();
      return true;
    } catch (const js::Thrown& thrown) {
      if (!CtrlC::is_pressed()) {
        call("report", {thrown.value.get(), text(origin), text(place)});
      }
      return false;
    }
  }

  bool start() {
    return attempt(kEvaluation, [&] {
      call("start", {text(options_.location), text(options_.database), text(options_.json)});
    });
  }

  void execute(js::Value source, std::string_view origin, std::string_view name, int line = 1) {
    const std::string code = runtime_.to_text(call("prepare", {source, text(origin)}));
    call("watch", {runtime_.evaluate(code, name, line)});
    while (runtime_.to_boolean(call("runNextTimer"))) {
    }
    call("display", {text(origin)});
  }

  bool run_evaluations() {
    return std::ranges::all_of(options_.evaluations, [&](const std::string& source) {
      const auto origin = &source == &options_.evaluations.back() ? kLastEvaluation : kEvaluation;
      return attempt(origin, [&] { execute(text(source), origin, "--eval"); });
    });
  }

  bool run_files() {
    return std::ranges::all_of(options_.script_files, [&](const std::string& path) {
      return attempt(kFile, [&] { execute(call("readScript", {text(path)}), kFile, path); }, path);
    });
  }

  bool is_finished(std::string_view statement) {
    return !input_.continues_statement() &&
           runtime_.to_boolean(call("isFinished", {text(statement)}));
  }

  /// Whether the lines so far may be a whole statement. Counting brackets line by line spares
  /// parsing a long literal again for each of its lines.
  bool is_balanced(std::string_view line) {
    return runtime_.to_boolean(call("balances", {text(line)}));
  }

  int run_pipe() {
    int lines = 0;
    while (std::optional<std::string> line = input_.take_line()) {
      const int first_line = ++lines;
      call("beginStatement");
      std::string statement = *line;
      while (!(is_balanced(*line) && is_finished(statement)) && (line = input_.take_line())) {
        statement.append("\n").append(*line);
        ++lines;
      }
      const auto action = [&] { execute(text(statement), kPipe, "stdin", first_line); };
      if (!attempt(kPipe, action, fmt::format("stdin:{}", first_line))) {
        return 1;
      }
    }
    return 0;
  }

  int run_prompt() {
    host_.ctrl_c.catch_signal([this] { host_.connections.interrupt(); });
    runtime_.stop_when(CtrlC::is_pressed);
    LineEditor editor(input_, [this](std::string_view before) { return complete(before); });
    if (!options_.quiet) {
      attempt(kPrompt, [&] { call("greet"); });
    }
    for (bool ended = false; !ended;) {
      attempt(kPrompt, [&] { ended = !converse(editor); });
      if (CtrlC::is_pressed()) {
        host_.ctrl_c.forget();
        input_.discard();
        ended = false;
        fmt::print("\nInterrupted. To leave, type exit or press Ctrl-D.\n");
      }
    }
    fmt::print("\n");
    return 0;
  }

  /// Reads and runs one statement. Gives false if no first line came.
  bool converse(LineEditor& editor) {
    std::optional<std::string> line = editor.read(runtime_.to_text(call("prompt")));
    if (!line) {
      return false;
    }
    call("beginStatement");
    std::string statement = *line;
    while (!(is_balanced(*line) && is_finished(statement))) {
      if (line = editor.read("... "); !line) {
        fmt::print("\n");
        return true;
      }
      statement.append("\n").append(*line);
    }
    if (runtime_.to_boolean(call("belongsInHistory", {text(statement)}))) {
      editor.remember(statement);
    }
    execute(text(statement), kPrompt, "prompt");
    return true;
  }

  Completions complete(std::string_view before_cursor) {
    try {
      const js::Value found = call("complete", {text(before_cursor)});
      Completions completions{.word = runtime_.to_text(runtime_.get(found, "word"))};
      const js::Value candidates = runtime_.get(found, "candidates");
      for (size_t index = 0; index < runtime_.length(candidates); ++index) {
        completions.candidates.push_back(runtime_.to_text(runtime_.at(candidates, index)));
      }
      return completions;
    } catch (const js::Thrown&) {
      // The middle of a line is no place for an error, which running that line will show.
      return {};
    }
  }

  const Options& options_;
  Host host_;
  js::Runtime& runtime_ = host_.runtime;
  js::Rooted main_;
  Input input_;
};

}  // namespace

int run(const Options& options) {
  try {
    return Shell(options).run();
  } catch (const js::Thrown&) {
    fail(Code::kOperationFailed, "a script failed, and so did reporting its error");
  }
}

}  // namespace sheaf::shell
