#include "cli/reference_command.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/table.h"
#include "cli/shell_command.h"

namespace sheaf::cli {
namespace {

constexpr Flag kHelpFlag{"--help", "", "Print help, with examples"};
constexpr Flag kVersionFlag{"--version", "", "Print the version"};

struct Replacement {
  char character;
  std::string_view text;
};

std::string replaced(std::string_view text, std::initializer_list<Replacement> replacements) {
  std::string result;
  for (const char character : text) {
    const auto* found = std::ranges::find(replacements, character, &Replacement::character);
    result.append(found != replacements.end() ? found->text : std::string_view(&character, 1));
  }
  return result;
}

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags(command.flags.begin(), command.flags.end());
  flags.insert(flags.end(), {kStoreFlag, kHelpFlag});
  if (&command == &kShellCommand) {
    flags.push_back(kVersionFlag);
  }
  return flags;
}

/// The words that a command line starts with, each followed by a space.
std::string prefix_of(const Command& command) {
  return &command == &kShellCommand ? "sheaf " : fmt::format("sheaf {} ", command.name);
}

/// Text that troff prints as it is, even at the start of a line.
std::string for_troff(std::string_view text) {
  return "\\&" + replaced(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'\n', "\n\\&"}});
}

void print_manual_section(const Command& command) {
  std::string synopsis = prefix_of(command);
  for (const Flag& flag : command.flags) {
    if (flag.is_positional()) {
      synopsis.append(flag.use == Flag::Use::kRequired ? fmt::format("{} ", flag.names)
                                                       : fmt::format("[{}] ", flag.names));
    }
  }
  fmt::print(".SS \"{}[OPTIONS]\"\n{}.\n", for_troff(synopsis), for_troff(command.summary));
  for (const Flag& flag : flags_of(command)) {
    const std::string value = flag.use == Flag::Use::kImplied ? "[=\\fIVALUE\\fR]"
                              : flag.value.empty()
                                  ? ""
                                  : fmt::format(" \\fI{}\\fR", for_troff(flag.value));
    fmt::print(".TP\n\\fB{}\\fR{}\n{}\n", for_troff(replaced(flag.names, {{',', ", "}})), value,
               for_troff(flag.help));
  }
  fmt::print(".PP\nExamples:\n.PP\n.RS\n.EX\n{}\n.EE\n.RE\n", for_troff(command.examples));
}

void print_manual() {
  fmt::print(R"troff(.TH SHEAF 1 "" "sheaf {}" "User Commands"
.SH NAME
sheaf \- MongoDB's documents, queries and indexes in one file
.SH SYNOPSIS
.B sheaf
[\fICOMMAND\fR] [\fIOPTIONS\fR]
.SH DESCRIPTION
Sheaf keeps any number of databases in one file, which several processes may use at once.
Without a command it opens a JavaScript shell on that file.
.SH COMMANDS
)troff",
             SHEAF_VERSION);
  print_manual_section(kShellCommand);
  for (const Command* command : subcommands()) {
    print_manual_section(*command);
  }
  fmt::print(R"troff(.SH ENVIRONMENT
.TP
.B SHEAF_STORE
The store, where \fB\-\-store\fR is not given.
.TP
.B TMPDIR
Where sorts, index builds and imports keep what does not fit in memory.
.SH EXIT STATUS
0 if all went well, and otherwise 1.
.SH SEE ALSO
The manual in \fIshare/doc/sheaf\fR under the installation's prefix.
)troff");
}

std::string bash_words(const Command& command) {
  std::string words;
  for (const Flag& flag : flags_of(command)) {
    words.append(flag.is_positional() ? "" : replaced(flag.names, {{',', " "}}) + " ");
  }
  return words;
}

void print_bash_completion() {
  std::string names;
  std::string cases;
  for (const Command* command : subcommands()) {
    names.append(command->name).push_back(' ');
    cases.append(fmt::format("      {}) flags='{}'; names=''; break ;;\n", command->name,
                             bash_words(*command)));
  }
  fmt::print(R"bash(# shellcheck shell=bash
_sheaf() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} word
  local names='{}'
  local flags='{}'
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{}    esac
  done
  COMPREPLY=()
  if [[ $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$current")
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W "$names" -- "$current"; compgen -f -- "$current")
  fi
}}
complete -o default -o filenames -F _sheaf sheaf
)bash",
             names, bash_words(kShellCommand), cases);
}

/// Text for a description inside single quotes.
std::string for_zsh(std::string_view text) {
  return replaced(
      text,
      {{'\'', "'\\''"}, {'\\', "\\\\"}, {'[', "\\["}, {']', "\\]"}, {':', "\\:"}, {'$', "\\$"}});
}

std::string zsh_arguments(const Command& command) {
  std::string call = "_arguments";
  for (const Flag& flag : flags_of(command)) {
    if (flag.is_positional()) {
      continue;
    }
    const bool is_implied = flag.use == Flag::Use::kImplied;
    const std::string value =
        flag.value.empty() ? ""
                           : fmt::format(":{}:_files", is_implied ? ":value" : for_zsh(flag.value));
    const std::vector<std::string> names = absl::StrSplit(std::string(flag.names), ',');
    for (const std::string_view name : names) {
      call.append(fmt::format(" \\\n      '{}{}{}[{}]{}'",
                              flag.use == Flag::Use::kRepeated ? "*" : "", name,
                              is_implied ? "=-" : "", for_zsh(flag.help), value));
    }
  }
  return call + " \\\n      '*:file:_files'";
}

void print_zsh_completion() {
  std::string names;
  fmt::print("#compdef sheaf\n\ncase $((CURRENT > 2)):$words[2] in\n");
  for (const Command* command : subcommands()) {
    names.append(fmt::format("      '{}:{}'\n", command->name,
                             replaced(command->summary, {{'\'', "'\\''"}})));
    fmt::print("  1:{})\n    shift words\n    ((CURRENT--))\n    {}\n    ;;\n", command->name,
               zsh_arguments(*command));
  }
  fmt::print(
      "  *)\n    local -a names=(\n{}    )\n    ((CURRENT == 2)) && _describe command names\n    "
      "{}\n    ;;\nesac\n",
      names, zsh_arguments(kShellCommand));
}

struct Format {
  std::string_view name;
  void (*print)();
};

constexpr std::array kFormats{
    Format{"man", print_manual},
    Format{"bash", print_bash_completion},
    Format{"zsh", print_zsh_completion},
};

constexpr std::array kReferenceFlags{
    Flag{"FORMAT", "", "man, bash or zsh", Flag::Use::kRequired},
};

int print_reference(const Arguments& arguments) {
  const Format* format = find_by_name(kFormats, arguments.text("FORMAT"));
  if (format == nullptr) {
    fail(Code::kBadValue, "the reference comes as man, bash or zsh; not '{}'",
         arguments.text("FORMAT"));
  }
  format->print();
  return 0;
}

}  // namespace

constinit const Command kReferenceCommand{
    .name = "reference",
    .summary = "Print the man page, or tab completion for bash or zsh",
    .flags = kReferenceFlags,
    .examples =
        "sheaf reference man | man -l -\n"
        "source <(sheaf reference bash)",
    .run = print_reference,
};

}  // namespace sheaf::cli
