#include "support/temporary_directory.h"

#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace sheaf::test {

TemporaryDirectory::TemporaryDirectory()
    : path_(std::filesystem::temp_directory_path() / "sheaf-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    fail_with_errno("create", path_);
  }
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace sheaf::test
