#include <array>
#include <csignal>
#include <cstdio>
#include <exception>

#include "base/error.h"
#include "cli/care_commands.h"
#include "cli/command.h"
#include "cli/reference_command.h"
#include "cli/serve_command.h"
#include "cli/shell_command.h"
#include "cli/transfer_commands.h"
#include "transfer/console.h"

namespace sheaf::cli {
namespace {

constexpr std::array kCommands{
    &kImportCommand, &kExportCommand, &kDumpCommand,   &kRestoreCommand, &kCopyCommand,
    &kServeCommand,  &kCheckCommand,  &kBackupCommand, &kCompactCommand, &kReferenceCommand,
};

int run(int count, const char* const* words) {
  explain_crashes();
  // A file-size limit and a closed pipe or socket become errors of the write that meets them.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  const int status = dispatch(kCommands, kShellCommand, count, words);
  if (std::fflush(stdout) != 0) {
    fail_with_errno("write to", "standard output");
  }
  return status;
}

}  // namespace

std::span<const Command* const> subcommands() {
  return kCommands;
}

}  // namespace sheaf::cli

int main(int count, char** words) {
  try {
    return sheaf::cli::run(count, words);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "sheaf: %s\n", sheaf::transfer::printable(error.what(), "\n\t").c_str());
    return 1;
  }
}
