// `show dbs` and its relatives.

const { refuse } = require('errors.js');
const { alignColumns, displayedAs, formatBytes, oneLine, paint } = require('text.js');

function listing(items, cellsOf, isNumeric) {
  return displayedAs(items, () => alignColumns(items.map(cellsOf), isNumeric).join('\n'));
}

function showDatabases(db) {
  return listing(db.getMongo().getDBs().databases,
    ({ name, sizeOnDisk }) => [paint(oneLine(name), 'bold'), formatBytes(sizeOnDisk)],
    column => column === 1);
}

function showCollections(db) {
  return listing(db.getCollectionInfos({}, { nameOnly: true }),
    ({ name, type }) => [paint(oneLine(name), 'bold'), type === 'view' ? '[view]' : '']);
}

const TOPICS = new Map([
  ['dbs', showDatabases],
  ['databases', showDatabases],
  ['collections', showCollections],
  ['tables', showCollections],
  ['users', db => db.getUsers().users],
  ['roles', db => db.getRoles({ showBuiltinRoles: true }).roles],
  ['profile', db => db.system.profile.find().sort({ ts: -1 }).limit(5).toArray()],
]);

exports.show = (db, topic) => {
  const show = TOPICS.get(topic) ?? refuse(`show takes one of ${[...TOPICS.keys()].join(', ')}`);
  return show(db);
};

exports.topics = [...TOPICS.keys()];
