#!/bin/bash
# The walk of the tuning page holds on the real films too.
# shellcheck source=tests/support/suite.bash disable=SC2016,SC2317
source tests/support/suite.bash

walk() {
  sed -n '/^```js$/,/^```$/{/^```/!p}' "$repository/docs/tuning.md" >walk.js
  "$SHEAF" demo <walk.js | tee output
  test "$(grep -c 'over ten times fewer' output)" = 5
  sed -n 's|^// => ||p' walk.js | while IFS= read -r expected; do
    grep -q -F -- "$expected" output || { echo "missing: $expected" && exit 1; }
  done
}

check "the films load" "$SHEAF" import "$SHARED/data/movies_full.json" -d demo -c movies
check "five slow queries are found, explained and made ten times cheaper" walk
