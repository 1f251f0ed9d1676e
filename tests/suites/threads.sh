#!/bin/bash
# A server built with ThreadSanitizer, named by $SHEAF_TSAN, reports no race under load.
# shellcheck source=tests/support/suite.bash
if [ -z "${SHEAF_TSAN:-}" ]; then
  echo "ok no data race under load # SKIP: SHEAF_TSAN is not set"
  exit
fi
SHEAF_TSAN=$(realpath "$SHEAF_TSAN")
source tests/support/suite.bash

# The sanitizer cannot place its shadow memory among widely randomised addresses.
check "no data race under load" env SHEAF_BINARY="$SHEAF_TSAN" \
  setarch --addr-no-randomize "$(dirname "$SHEAF")/tests/wire_test" '[load]'
