#!/bin/bash
# Copies films to a two-shard MongoDB cluster on loopback and back, and asks both the same questions.
# usage: tests/suites/cluster.sh [FILMS]     (default: 20000)
# shellcheck source=tests/support/suite.bash disable=SC2016,SC2317
source tests/support/suite.bash

count=${1:-20000}

members=()
for role in configsvr shardsvr shardsvr; do
  name=set${#members[@]}
  start_mongo mongod "--$role" --replSet "$name"
  members+=("$name/$address")
done
start_mongo mongos --configdb "${members[0]}"
cluster=mongodb://$address

form_cluster() {
  for member in "${members[@]}"; do
    mongo_command "${member#*/}" admin '{"replSetInitiate": {}}'
  done
  for member in "${members[@]:1}"; do
    mongo_command "$address" admin "{\"addShard\": \"$member\"}"
  done
}

furnish() {
  "$(dirname "$SHEAF")/bench/sheaf-generate" films "$count" | "$SHEAF" import -d demo -c films
  "$SHEAF" demo --eval '
    db.films.createIndex({year: 1, genres: 1});
    db.runCommand({collMod: "films", validator: {title: {$type: "string"}}});
    db.createView("recent", "films", [{$match: {year: {$gte: 2010}}}]);'
}

both_shards_hold_films() {
  "$SHEAF" --store "$cluster" demo --eval '
    const counts = db.films.aggregate([{$collStats: {count: {}}}]).toArray().map((shard) => Number(shard.count));
    if (counts.length !== 2 || counts.includes(0)) throw new Error(`the shards hold ${counts}`);'
}

cat >questions.js <<'JS'
print(db.films.countDocuments(), db.recent.countDocuments());
printjson(db.films.getIndexes().map((index) => index.name).filter((name) => name !== "_id_hashed"));
printjson(db.getCollectionInfos({name: "films"})[0].options.validator);
printjson(db.films.find({year: 1999, genres: "Drama"}).sort({title: 1, _id: 1}).limit(5).toArray());
printjson(db.films.aggregate([
  {$unwind: "$genres"},
  {$group: {_id: "$genres", films: {$sum: 1}, first: {$min: "$year"}}},
  {$sort: {films: -1, _id: 1}},
]).toArray());
JS

same_answers() {
  "$SHEAF" --store "$1" demo questions.js >answers
  grep -q "^$count " answers
  "$SHEAF" demo questions.js | diff - answers
}

same_documents() {
  for store in store back; do
    "$SHEAF" export "$store.sheaf" -d demo -c films --sort '{_id: 1}' --jsonFormat canonical | sha256sum >"$store.sum"
  done
  cmp store.sum back.sum
}

names_a_lacking_index() {
  echo '{"sku": 1}' | "$SHEAF" import -d shop -c items
  "$SHEAF" shop --eval 'db.items.createIndex({sku: 1}, {unique: true})'
  if "$SHEAF" copy store.sheaf "$cluster" -d shop --shardKey '{_id: "hashed"}' 2>report; then
    return 1
  fi
  grep 'shop.items lacks the index "sku_1"' report
}

check "the cluster forms" form_cluster
check "the store is furnished" furnish
check "$count films go to the cluster" "$SHEAF" copy store.sheaf "$cluster" --shardKey '{_id: "hashed"}'
check "both shards hold some" both_shards_hold_films
check "one script gives the same answers on the cluster" same_answers "$cluster"
check "the films come back" "$SHEAF" copy "$cluster/demo" back.sheaf
check "they are the same documents" same_documents
check "one script gives the same answers on the copy" same_answers back.sheaf
check "an index that the cluster refuses is named" names_a_lacking_index
