// `help`, and the `help()` of each object.

const { namesIn } = require('completion.js');
const { Report, alignColumns, paint } = require('text.js');

const SECTIONS = {
  'Look around': [
    ['show dbs', 'list the databases'],
    ['use NAME', 'make `db` that database'],
    ['show collections', 'list its collections; also users, roles, profile'],
  ],
  'Read and write': [
    ['db.movies.find({year: 2000})', 'the matching documents, a page at a time'],
    ['it', 'the next page'],
    ['db.movies.aggregate([...])', 'run a pipeline'],
    ['db.movies.insertOne({...})', 'also updateOne, deleteOne, insertMany and so on'],
  ],
  'Tune': [
    ['db.queryStats()', 'which queries take the time'],
    ['db.movies.find(...).showPlan()', 'how one runs, and why each index is or is not used'],
    ['db.movies.suggestIndexes()', 'which index would help'],
    ['db.movies.createIndex({year: 1})', 'build it'],
    ['db.movies.showIndexes()', 'what each index costs, and how often it is used'],
  ],
  'The shell': [
    ['db.help(), db.movies.help()', 'list methods; cursors have help() too'],
    ['load("script.js")', 'run a file'],
    ['Tab, Up, Ctrl-R', 'complete a name, recall a line, search the history'],
    ['Ctrl-C', 'stop a query or a loop'],
    ['exit, Ctrl-D', 'leave'],
  ],
};

exports.overview = () => {
  const rows = Object.entries(SECTIONS).flatMap(([title, entries]) =>
    [[paint(title, 'bold'), ''], ...entries.map(([what, meaning]) => [`  ${what}`, meaning])]);
  return new Report(alignColumns(rows));
};

const COLUMNS = 3;

exports.helpFor = (title, object) => {
  const names = [...new Set(namesIn(object))].sort().map(name => `  ${name}`);
  const height = Math.ceil(names.length / COLUMNS);
  const rows = Array.from({ length: height }, (_, row) =>
    Array.from({ length: COLUMNS }, (_, column) => names[column * height + row] ?? ''));
  return new Report([paint(`The methods of ${title}`, 'bold'), ...alignColumns(rows)]);
};
