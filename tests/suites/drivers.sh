#!/bin/bash
# MongoDB's drivers, shell and tools work against `sheaf serve`, with and without a login.
# shellcheck source=tests/support/suite.bash disable=SC2016,SC2317
source tests/support/suite.bash

PATH=$PEERS/bin:$PATH
programs=$repository/tests/suites/drivers

real_shell() {
  mongosh "$uri" >output <<'JS'
use shell
db.c.insertMany([{n: 1}, {n: 2}]).acknowledged
db.c.createIndex({n: 1})
show dbs
show collections
print('figures', db.c.stats().count, db.stats().objects, db.c.countDocuments({n: 2}), db.version()[0])
print('status', db.serverStatus().ok, db.hostInfo().ok, db.currentOp().ok, db.c.validate().valid)
JS
  cat output
  grep -q 'figures 2 2 1 8' output
  grep -q 'status 1 1 1 true' output
  test "$(grep -c Uncaught output)" = 0
}

import_and_export() {
  mongoimport "$uri" -d tools -c films --jsonArray --drop "$SHARED/data/movies_full.json"
  mongoexport "$uri" -d tools -c films -o "exported"
  test "$(wc -l <exported)" = 28795
}

dump_and_restore() {
  "$SHEAF" "$uri" tools --eval 'db.films.createIndex({year: 1})'
  mongodump "$uri" -d tools --archive=archive
  mongorestore "$uri" --archive=archive --nsFrom 'tools.*' --nsTo 'restored.*'
  mongoexport "$uri" -d restored -c films | sort | diff - <(sort exported)
  test "$("$SHEAF" "$uri" restored --eval 'db.films.getIndexes()[1].name')" = year_1
}

grid_files() {
  mongofiles "$uri" -d files put exported
  mongofiles "$uri" -d files get exported --local fetched
  cmp exported fetched
}

monitors() {
  mongotop "$uri" --rowcount 1 --json | grep -q totals &
  mongostat "$uri" --rowcount 1 --json | grep -q '"conn"'
  wait $!
}

run_clients() {
  check "PyMongo, $1" python "$programs/pymongo_client.py" "$uri"
  check "the Node driver, $1" node "$programs/node_client.js" "$uri"
  check "Mongoose, $1" node "$programs/mongoose_client.js" "$uri"
  check "mongosh, $1" real_shell
  check "mongoimport and mongoexport, $1" import_and_export
  check "mongodump and mongorestore, $1" dump_and_restore
  check "mongofiles, $1" grid_files
  check "mongostat and mongotop, $1" monitors
}

start_sheaf --ephemeral
uri=mongodb://$address/
run_clients "without a login"

start_sheaf --ephemeral --replSet rs0
"$SHEAF" "$address/admin" --eval 'db.createUser({user: "ann", pwd: "pâss word", roles: ["root"]})' >/dev/null
uri="mongodb://ann:p%C3%A2ss%20word@$address/?authSource=admin&replicaSet=rs0"
run_clients "with a login, as a replica set"
