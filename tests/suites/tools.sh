#!/bin/bash
# Sheaf and MongoDB's own tools read each other's files, and agree on what is in them.
# shellcheck source=tests/support/suite.bash disable=SC2016,SC2317
source tests/support/suite.bash

start_mongo mongod
server=mongodb://$address
PATH=$PEERS/bin:$PATH
films=$SHARED/data/movies_full.json
long_name=$(printf 'é%.0s' {1..60})

furnish() {
  "$SHEAF" import "$films" -d demo -c films
  "$SHEAF" import "$repository/tests/transfer/every_type.json" -d demo -c 'every type/%'
  echo '{"_id": 1}' | "$SHEAF" import -d demo -c "$long_name"
  "$SHEAF" demo --eval '
    db.films.createIndex({year: -1, cast: 1}, {partialFilterExpression: {year: {$gt: 1950}}});
    db.films.createIndex({title: "text"}, {weights: {title: 3}});
    db.films.createIndex({"$**": 1}, {wildcardProjection: {genres: 1}});
    db.createCollection("checked", {validator: {n: {$type: "int"}}, collation: {locale: "fr"}});
    db.checked.createIndex({at: 1}, {expireAfterSeconds: 60});
    db.createView("recent", "films", [{$match: {year: 2018}}]);'
}

# portrait STORE: prints all that a store or a server holds in the database.
portrait() {
  "$SHEAF" --store "$1" demo --eval '
    const sorted = (document) => Object.entries(document).sort();
    for (const name of db.getCollectionNames().filter((name) => !name.startsWith("system.")).sort()) {
      const {type, options} = db.getCollectionInfos({name})[0];
      print(name, JSON.stringify(sorted(options)));
      if (type === "collection") print(db[name].getIndexes().map((index) => JSON.stringify(sorted(index))).sort().join("\n"));
    }'
  for collection in films recent 'every type/%' "$long_name"; do
    "$SHEAF" export "$1" -d demo -c "$collection" --jsonFormat canonical --quiet | sort
  done
}

# expect_original STORE
expect_original() {
  portrait "$1" >found
  portrait store.sheaf | diff - found
}

# round_trip OUT IN: our dump goes through mongorestore and mongodump, and comes back.
round_trip() {
  local out=$1 in=$2
  shift 2
  mongo_command "$address" demo '{"dropDatabase": 1}'
  rm -rf ours theirs back.sheaf*
  "$SHEAF" dump "${out}ours" "$@"
  mongorestore "$server" "${in}ours" --stopOnError "$@"
  expect_original "$server"
  mongodump "$server" -d demo "${out}theirs" "$@"
  "$SHEAF" restore back.sheaf "${in}theirs"
  expect_original back.sheaf
}

# same_import FILE FLAG...: both loaders make the same documents of a file.
same_import() {
  mongoimport "$server" -d loaded -c c --drop --maintainInsertionOrder "$@"
  "$SHEAF" import loaded.sheaf -d loaded -c c --drop "$@"
  for side in "$server" loaded.sheaf; do
    "$SHEAF" export "$side" -d loaded -c c --jsonFormat canonical | sed -E 's/^\{"_id":\{[^}]*\},//' >"made-${side: -5}"
  done
  test -s made-sheaf
  diff "made-${server: -5}" made-sheaf
}

typed_table() {
  printf 'n.int64(),a.b.string(),a.at.date(2006-01-02),x.auto()\n1,007,2020-02-29,1.5\n2,"x,\ny",1969-12-31,\n' >typed.csv
  same_import typed.csv --type csv --headerline --columnsHaveTypes --ignoreBlanks
}

# same_export READER FLAG...: both exporters' files say the same to a reader in Python.
same_export() {
  local reader=$1
  shift
  mongoexport "$server" -d demo -c films --sort '{"_id": 1}' "$@" -o theirs.out
  "$SHEAF" export -d demo -c films "$@" -o ours.out
  python -c "
import csv, json, re
def cells(row): return [json.loads(cell) if re.match(r'\[(\"|\]$)', cell) else cell.lstrip(chr(39)) for cell in row]
ours, theirs = (list($reader) for file in map(open, ['ours.out', 'theirs.out']))
assert len(ours) > 100 and ours == theirs"
}

check "the store is furnished" furnish
check "a dump folder goes to MongoDB and back" round_trip --out= --dir=
check "a compressed archive goes to MongoDB and back" round_trip --archive= --archive= --gzip
check "the films import as in mongoimport" same_import "$films" --jsonArray
check "a typed table imports as in mongoimport" typed_table
check "JSON exports as in mongoexport" same_export 'map(json.loads, file)' -q '{"year": {"$gte": 2000}}'
check "CSV exports as in mongoexport" same_export 'map(cells, csv.reader(file))' --type csv -f _id,title,year,cast.0,genres
