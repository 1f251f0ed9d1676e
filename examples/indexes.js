// Shows what each kind of index changes about a query. It expects the films in `movies`:
//   sheaf import data/movies_full.json -d demo -c movies --jsonArray --drop
//   sheaf demo examples/indexes.js

function outline(stage) {
  const inputs = stage.inputStages ?? (stage.inputStage ? [stage.inputStage] : []);
  const skipping = stage.blocksTotal ? ` of ${stage.blocksRead}/${stage.blocksTotal} blocks` : "";
  return inputs.length === 0
    ? `${stage.stage}${stage.indexName ? ` ${stage.indexName}` : ""}${skipping}`
    : `${stage.stage} < ${inputs.map(outline).join(" + ")}`;
}

function report(label, cursor) {
  const run = cursor.explain("executionStats").executionStats;
  const column = (number, width) => number.toLocaleString("en-US").padStart(width);
  print(`  ${label.padEnd(7)}${column(run.nReturned, 5)} returned` +
    `${column(run.totalKeysExamined, 7)} keys${column(run.totalDocsExamined, 8)} documents` +
    `${column(run.executionTimeMicros, 7)} µs   ${outline(run.executionStages)}`);
}

function compare(title, key, query, queryBefore = query) {
  const source = (arrow) => String(arrow).replace("() => ", "");
  print(`\n${title}\n  ${source(queryBefore)}`);
  report("before", queryBefore());
  const name = db.movies.createIndex(key);
  print(`  db.movies.createIndex(${JSON.stringify(key)})`);
  if (query !== queryBefore) print(`  ${source(query)}`);
  report("after", query());
  db.movies.dropIndex(name);
}

compare("A single-field index reads only the matches.", {year: 1},
  () => db.movies.find({year: 2000}));

compare("A compound index also gives the order, so the limit stops it early.", {genres: 1, title: 1},
  () => db.movies.find({genres: "Western"}).sort({title: 1}).limit(10));

compare("A text index finds words, whatever their case and ending.", {title: "text"},
  () => db.movies.find({$text: {$search: "swords"}}),
  () => db.movies.find({title: /\bswords?\b/i}));

compare("A wildcard index serves any one field.", {"$**": 1},
  () => db.movies.find({title: "The Last Hotel"}));

compare("An ngram index finds text anywhere in a string.", {title: "ngram"},
  () => db.movies.find({title: /velvet for/i}));

compare("A minmax index skips blocks, and takes almost no space.", {year: "minmax"},
  () => db.movies.find({year: {$gte: 2015}}));

print("\nA TTL index takes documents away when their time is up.");
db.visits.drop();
db.visits.insertMany([0, 1, 2, 3].map((hours) => ({at: new Date(Date.now() - hours * 3600e3)})));
print("  db.visits.find({at: {$lte: new Date()}})");
report("before", db.visits.find({at: {$lte: new Date()}}));
db.visits.createIndex({at: 1}, {expireAfterSeconds: 5400});
print('  db.visits.createIndex({"at":1}, {"expireAfterSeconds":5400})');
report("after", db.visits.find({at: {$lte: new Date()}}));
db.visits.drop();
