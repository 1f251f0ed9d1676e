#!/bin/bash
# Runs generated commands on Sheaf and on mongod, and compares the answers.
# usage: tests/suites/differential.sh [OPERATIONS [SEED]]     (default: 5000 from seed 0)
# shellcheck source=tests/support/suite.bash
source tests/support/suite.bash

start_mongo mongod --setParameter internalQueryFrameworkControl=forceClassicEngine
oracle=$address
mongo_command "$oracle" admin '{"ping": 1}' >/dev/null
start_sheaf --ephemeral
check "generated commands have mongod's answers" "$PEERS/bin/python" -B \
  "$repository/tests/differential/run.py" "mongodb://$address" "mongodb://$oracle" \
  --operations "${1:-5000}" --seed "${2:-0}"
grep -E '^ *[0-9]+ ' "$scratch/check.log" | sed 's/^/# /'
