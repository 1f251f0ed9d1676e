#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf::cli {

/// One row of a command's table of flags.
struct Flag {
  enum class Use {
    kOptional,
    kRequired,
    /// May be given many times; for a positional argument, takes all that remain.
    kRepeated,
    /// A value must be attached with `=`, and `value` is what the bare flag means.
    kImplied,
  };

  /// "-d,--db" or "--drop", or a word without dashes for a positional argument: "FILE".
  /// `Arguments` knows the flag by the last of these names.
  std::string_view names;
  /// What help calls the value: "NAME". Empty for a switch and for a positional argument.
  std::string_view value;
  std::string_view help;
  Use use = Use::kOptional;

  bool is_positional() const { return !names.starts_with('-'); }
};

/// Every command takes this.
inline constexpr Flag kStoreFlag{"--store", "FILE",
                                 "The store's file (default: $SHEAF_STORE, else store.sheaf)"};

/// For a command that has no other positional argument.
inline constexpr Flag kStoreOperand{"STORE_FILE", "", "The same as --store"};

/// What was given on the command line. Asking for a name that the command lacks is a fault.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  explicit Arguments(Values values) : values_(std::move(values)) {}

  bool has(std::string_view name) const { return !all(name).empty(); }
  const std::vector<std::string>& all(std::string_view name) const;
  std::string text(std::string_view name, std::string_view otherwise = {}) const;
  /// Throws unless the value is a whole number from `lowest` to `highest`.
  int64_t integer(std::string_view name, int64_t otherwise, int64_t lowest, int64_t highest) const;

  /// The store's file or address: `--store`, which every command takes, else `$SHEAF_STORE`, else
  /// `store.sheaf`.
  std::string store() const;

 private:
  Values values_;
};

/// A subcommand. Define one in a file of its own and add it to the table in `main.cpp`.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::span<const Flag> flags;
  /// Command lines that end `--help`, one a line.
  std::string_view examples;
  /// Returns the exit status. An exception becomes one line on stderr and status 1.
  int (*run)(const Arguments& arguments);
};

/// The table in `main.cpp`.
std::span<const Command* const> subcommands();

/// Runs the one of `commands` that the command line names, or else `otherwise`, or prints help or
/// the version. Returns the exit status, and throws BadValue for a command line that fits none.
int dispatch(std::span<const Command* const> commands, const Command& otherwise, int count,
             const char* const* words);

}  // namespace sheaf::cli
