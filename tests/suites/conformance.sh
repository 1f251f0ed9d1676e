#!/bin/bash
# Replays answers that were recorded from mongod. Only the steps below may differ, and they must:
# docs/compatibility.md gives the reason for each.
# shellcheck source=tests/support/suite.bash disable=SC2317
source tests/support/suite.bash

cat >explained <<'STEPS'
filling gaps and densifying series #13
text: languages #3
STEPS

only_explained_steps_differ() {
  "$PEERS/bin/python" "$SHARED/conformance/run.py" check "mongodb://$address" --show 100 \
    "$SHARED"/conformance/cases/*.jsonl >report || true
  grep -E '^[0-9]+ passed' report
  grep -E '^[^ ].* #[0-9]+$' report | sort | diff <(sort explained) -
}

start_sheaf --ephemeral
check "every recorded answer that is not explained is the same" only_explained_steps_differ
grep -E '^[0-9]+ passed' report | sed 's/^/# /'
