#include "cli/shell_command.h"

#include "base/error.h"

namespace sheaf::cli {
namespace {

int run_shell(const Arguments& /*arguments*/) {
  fail(Code::kNotImplemented, "the shell is not built; see 'sheaf --help'");
}

}  // namespace

constinit const Command kShellCommand{
    .summary = "MongoDB's documents, queries and indexes in one file.",
    .examples = "sheaf serve",
    .run = run_shell,
};

}  // namespace sheaf::cli
