#pragma once

// Intel's decimal library as `libbidgcc000` was built: values, rounding mode and status flags are
// all passed as arguments. Include this from source files only; it defines hundreds of macros.
#define DECIMAL_CALL_BY_REFERENCE 0
#define DECIMAL_GLOBAL_ROUNDING 0
#define DECIMAL_GLOBAL_EXCEPTION_FLAGS 0
#include <bid_conf.h>
#include <bid_functions.h>

#include "bson/decimal.h"

namespace sheaf::bson {

inline BID_UINT128 to_intel(Decimal number) {
  return {{number.low, number.high}};
}

inline Decimal from_intel(BID_UINT128 number) {
  return {number.w[0], number.w[1]};
}

}  // namespace sheaf::bson
