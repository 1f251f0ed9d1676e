#!/bin/bash
# The fixtures in examples/ work, and leave nothing behind.
# shellcheck source=tests/support/suite.bash
source tests/support/suite.bash

mkdir temporary
export SHEAF TMPDIR=$scratch/temporary PYTHONDONTWRITEBYTECODE=1

check "the pytest fixture" "$PEERS/bin/python" -m pytest -q -p no:cacheprovider "$repository/examples"
check "the Node fixture" node --test "$repository/examples/films.test.js"
check "their stores are gone" test -z "$(find temporary -name 'sheaf-*')"
