#pragma once

#include <cstdint>
#include <string>

#include "storage/store.h"

/// Copies of the whole file, without its free pages. Each refuses a store with damaged pages or
/// records, writes under a temporary name, and gives the copy its real name only once it is on
/// disk.
namespace sheaf::storage {

/// Copies one snapshot to the new file `target`, while others go on writing. Returns its size.
uint64_t back_up(Store& store, const std::string& target);

/// Replaces the store at `path` by a copy, and returns its size. Throws FileAlreadyOpen if another
/// process has it open; this one must not have it open either.
uint64_t compact(const std::string& path);

}  // namespace sheaf::storage
