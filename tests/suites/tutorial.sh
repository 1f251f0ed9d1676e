#!/bin/bash
# The index tutorial passes on the real films, in Sheaf's shell and in MongoDB's.
# shellcheck source=tests/support/suite.bash disable=SC2317
source tests/support/suite.bash

# passes SHELL...
passes() {
  "$@" "$SHARED/tutorial.js" | tee output
  grep -qx '42 passed, 0 failed' output
}

same_layout() {
  mongosh --nodb "$repository/tests/shell/random_values.js" >theirs
  "$SHEAF" "$repository/tests/shell/random_values.js" | diff - theirs
}

check "the films load" "$SHEAF" import "$SHARED/data/movies_full.json" -d demo -c movies_full --jsonArray --drop
check "the tutorial passes in Sheaf's shell" passes "$SHEAF" demo
start_sheaf --store store.sheaf
check "the tutorial passes in mongosh" passes mongosh "mongodb://$address/demo"
check "the tutorial passes in Sheaf's shell, over the wire" passes "$SHEAF" "mongodb://$address/demo"
check "both shells lay values out alike" same_layout
