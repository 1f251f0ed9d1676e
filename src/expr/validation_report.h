#pragma once

#include "expr/filter.h"

namespace sheaf::expr {

/// Appends the fields that say why `document` does not match `validator`: `errInfo.details`.
void explain_failure(const Filter& validator, bson::View document, bson::Builder& report);

}  // namespace sheaf::expr
