#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace sheaf {

/// How many threads this process may run at once.
size_t available_threads();

/// Runs `task(0)` to `task(count - 1)` on the caller and on whichever pool threads are idle.
///
/// It never waits for a busy pool, so it may be nested and called from many threads. If tasks
/// throw, the error of the lowest index is rethrown once all have ended: the one that a plain loop
/// would have met.
void run_in_parallel(size_t count, FunctionRef<void(size_t)> task);

}  // namespace sheaf
