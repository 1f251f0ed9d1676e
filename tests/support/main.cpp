#define CATCH_CONFIG_RUNNER
#include "support/catch.h"

// NOLINTNEXTLINE(bugprone-exception-escape): Catch throws on a misuse, which should end the run.
int main(int count, char** arguments) {
  return Catch::Session().run(count, arguments);
}
