#pragma once

#include "query/stream.h"

namespace sheaf::query {

/// The rows of `input` in their order, made by several threads if there are enough to pay for that.
/// It starts on one thread and reads further ahead as it goes, so that a limit still stops it
/// early.
StreamPointer gather(StreamPointer input);

}  // namespace sheaf::query
