#!/bin/bash
# The official BSON and Extended JSON cases. Those that do not apply are listed with the reason.
# shellcheck source=tests/support/suite.bash
source tests/support/suite.bash

build=$(dirname "$SHEAF")
check "the BSON tests build" ninja -C "$build" tests/bson_test
check "the BSON corpus passes" env SHEAF_BSON_CORPUS="$SHARED/bson-corpus" "$build/tests/bson_test" '[corpus]'
grep -A1 -E 'does not apply|assertions' "$scratch/check.log" | sed 's/^/# /'
