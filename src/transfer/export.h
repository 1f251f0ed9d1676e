#pragma once

#include "transfer/console.h"
#include "transfer/cursor.h"
#include "transfer/export_format.h"
#include "transfer/stream.h"

namespace sheaf::transfer {

/// Writes the cursor's documents in their order, formatting them on every core, and finishes
/// `output`. Returns how many there were.
uint64_t export_text(Cursor cursor, const ExportFormat& format, OutputStream& output,
                     Console& console);

}  // namespace sheaf::transfer
