#pragma once

#include "transfer/text_format.h"

namespace sheaf::transfer {

/// JSON objects one after another, in arrays or not. `legacy` also admits the shell's notation.
std::unique_ptr<TextFormat> make_json_format(bool legacy);

}  // namespace sheaf::transfer
