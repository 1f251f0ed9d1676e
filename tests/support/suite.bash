# shellcheck shell=bash
# What the suites share. Sourcing this moves to a scratch folder, which is removed at the end with
# every server that was started here; the suite then fails if any check did.
set -uo pipefail

# shellcheck disable=SC2034
repository=$PWD
SHEAF=$(realpath "$SHEAF")
scratch=$(mktemp -d)
cd "$scratch" || exit 1
unset SHEAF_STORE
failures=0
servers=()

end_suite() {
  local status=$?
  if ((${#servers[@]} > 0)); then
    kill -KILL "${servers[@]}"
    wait "${servers[@]}"
  fi 2>/dev/null
  rm -rf "$scratch"
  exit $((status != 0 || failures > 0))
}
trap end_suite EXIT

# check NAME COMMAND...: runs the command, in which any failing step counts, and reports on it.
check() {
  local name=$1 status
  shift
  (
    set -e
    "$@"
  ) >"$scratch/check.log" 2>&1
  status=$?
  if ((status == 0)); then
    echo "ok $name"
  else
    echo "not ok $name"
    tail -n 20 "$scratch/check.log" | cut -c1-400 | sed 's/^/# /'
    failures=$((failures + 1))
  fi
}

# start_mongo PROGRAM FLAG...: starts mongod or mongos on a free loopback port, and sets $address.
start_mongo() {
  local program=$1 port
  shift
  port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
  if [ "$program" = mongod ]; then
    mkdir "$scratch/data-$port"
    set -- "$@" --dbpath "$scratch/data-$port" --wiredTigerCacheSizeGB 0.5
  fi
  "$PEERS/bin/$program" --bind_ip 127.0.0.1 --port "$port" --nounixsocket "$@" >"$scratch/log-$port" 2>&1 &
  servers+=($!)
  # shellcheck disable=SC2034
  address=127.0.0.1:$port
}

# mongo_command ADDRESS DATABASE JSON: waits for that server, runs the command and prints the reply.
mongo_command() {
  "$PEERS/bin/python" - "$@" <<'PYTHON'
import sys
import pymongo
from bson import json_util

address, database, command = sys.argv[1:]
client = pymongo.MongoClient(address, directConnection=True, serverSelectionTimeoutMS=120_000)
print(json_util.dumps(client[database].command(json_util.loads(command))))
PYTHON
}

# start_sheaf FLAG...: starts `sheaf serve` on a free loopback port, and sets $address.
start_sheaf() {
  local announcement
  mkfifo "$scratch/announcement"
  TMPDIR=$scratch "$SHEAF" serve --port 0 "$@" >"$scratch/announcement" 2>>"$scratch/sheaf.log" &
  servers+=($!)
  read -r announcement <"$scratch/announcement" || exit 1
  rm "$scratch/announcement"
  # shellcheck disable=SC2034
  address=${announcement##* }
}

# mongosh ARGUMENT...: MongoDB's shell, kept off the network and out of the real home folder.
mongosh() {
  printf 'mongosh:\n  forceDisableTelemetry: true\n  updateURL: ""\n  snippetIndexSourceURLs: ""\n  snippetAutoload: false\n' \
    >"$scratch/mongosh.yaml"
  HOME=$scratch MONGOSH_GLOBAL_CONFIG_FILE_FOR_TESTING=$scratch/mongosh.yaml \
    "$NODE_PATH/.bin/mongosh" --quiet "$@"
}
