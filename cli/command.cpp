// The only file that sees CLI11, which is slow to compile.
#include "cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cstdlib>

#include "base/error.h"

namespace sheaf::cli {
namespace {

std::string last_name(const Flag& flag) {
  return std::string(flag.names.substr(flag.names.rfind(',') + 1));
}

bool is_switch(const Flag& flag) {
  return flag.value.empty() && !flag.is_positional();
}

void declare_flag(CLI::App& parser, const Flag& flag) {
  const std::string names(flag.names);
  const std::string help(flag.help);
  if (flag.use == Flag::Use::kImplied) {
    parser.add_flag(fmt::format("{}{{{}}}", names, flag.value), help);
    return;
  }
  if (is_switch(flag)) {
    parser.add_flag(names, help)->disable_flag_override();
    return;
  }
  CLI::Option* option = parser.add_option(names, CLI::callback_t(), help);
  option->type_name(std::string(flag.value))->required(flag.use == Flag::Use::kRequired);
  if (flag.use == Flag::Use::kRepeated) {
    option->take_all();
    if (flag.is_positional()) {
      option->expected(1, -1)->allow_extra_args();
    }
  }
}

void declare_command(CLI::App& parser, const Command& command) {
  // MongoDB's tools spell the host `-h`.
  const bool claims_h = std::ranges::any_of(
      command.flags, [](const Flag& flag) { return flag.names.starts_with("-h,"); });
  parser.set_help_flag(claims_h ? "--help" : "-h,--help", "Print this help");
  declare_flag(parser, kStoreFlag);
  for (const Flag& flag : command.flags) {
    declare_flag(parser, flag);
  }
  parser.footer("Examples:\n  " +
                CLI::detail::find_and_replace(std::string(command.examples), "\n", "\n  "));
}

Arguments::Values given_values(const CLI::App& parser, const Command& command) {
  Arguments::Values values;
  values["--store"] = parser.get_option("--store")->results();
  for (const Flag& flag : command.flags) {
    values[last_name(flag)] = parser.get_option(last_name(flag))->results();
  }
  return values;
}

/// Of the flags before a subcommand's name, only `--store` means something to it.
void inherit_values(Arguments::Values& values, const Arguments::Values& outer,
                    const Command& command) {
  for (const auto& [name, given] : outer) {
    if (given.empty()) {
      continue;
    }
    if (name != "--store" || !values[name].empty()) {
      fail(Code::kBadValue, "{} cannot come before '{}'; see 'sheaf {} --help'",
           name.starts_with('-') ? name : given.front(), command.name, command.name);
    }
    values[name] = given;
  }
}

}  // namespace

const std::vector<std::string>& Arguments::all(std::string_view name) const {
  const auto found = values_.find(name);
  invariant(found != values_.end(), "a command asks only for its own flags");
  return found->second;
}

std::string Arguments::text(std::string_view name, std::string_view otherwise) const {
  return has(name) ? all(name).back() : std::string(otherwise);
}

int64_t Arguments::integer(std::string_view name, int64_t otherwise, int64_t lowest,
                           int64_t highest) const {
  if (!has(name)) {
    return otherwise;
  }
  const std::string& digits = all(name).back();
  int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || *end != '\0' || number < lowest || number > highest) {
    fail(Code::kBadValue, "{} takes a whole number from {} to {}, not '{}'", name, lowest, highest,
         digits);
  }
  return number;
}

std::string Arguments::store() const {
  const char* inherited = std::getenv("SHEAF_STORE");
  const bool has_operand = values_.contains(kStoreOperand.names) && has(kStoreOperand.names);
  if (has_operand && has("--store")) {
    fail(Code::kInvalidOptions, "--store names a second store");
  }
  std::string store = text(has_operand ? kStoreOperand.names : "--store",
                           inherited != nullptr && *inherited != '\0' ? inherited : "store.sheaf");
  if (store.empty()) {
    fail(Code::kBadValue, "--store needs the name of a file");
  }
  return store;
}

int dispatch(std::span<const Command* const> commands, const Command& otherwise, int count,
             const char* const* words) {
  CLI::App parser(std::string(otherwise.summary), "sheaf");
  parser.require_subcommand(0, 1);
  for (const Command* command : commands) {
    declare_command(
        *parser.add_subcommand(std::string(command->name), std::string(command->summary)),
        *command);
  }
  declare_command(parser, otherwise);
  parser.set_version_flag("--version", "sheaf " SHEAF_VERSION, "Print the version");

  try {
    parser.parse(count, words);
  } catch (const CLI::Success& request) {
    return parser.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto named = parser.get_subcommands();
    fail(Code::kBadValue, "{}; see 'sheaf {}--help'", error.what(),
         named.empty() ? "" : named.front()->get_name() + " ");
  }

  Arguments::Values outer = given_values(parser, otherwise);
  for (const Command* command : commands) {
    const CLI::App& inner = *parser.get_subcommand(std::string(command->name));
    if (inner.parsed()) {
      Arguments::Values values = given_values(inner, *command);
      inherit_values(values, outer, *command);
      return command->run(Arguments(std::move(values)));
    }
  }
  return otherwise.run(Arguments(std::move(outer)));
}

}  // namespace sheaf::cli
