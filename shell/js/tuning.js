// Query statistics, index statistics and the advisor. Each gives an array that prints as a table.

const { inline } = require('plan_model.js');
const {
  alignColumns, clip, displayedAs, formatBytes, formatCount, oneLine, paint, screenWidth, section,
  widthOf,
} = require('text.js');

/** Each column is `[title, cellOf]`, and one whose title starts with ">" holds numbers. */
function table(items, columns) {
  const [heading, ...rows] = alignColumns([
    columns.map(([title]) => title.replace(/^>/, '')),
    ...items.map(item => columns.map(([, cellOf]) => oneLine(cellOf(item)))),
  ], column => columns[column][0].startsWith('>'));
  return [paint(heading, 'bold'), ...rows];
}

const milliseconds = micros => (Number(micros) / 1000).toFixed(micros < 100_000 ? 2 : 0);

const MOST_SHAPES_SHOWN = 20;
const NARROWEST_SHAPE = 40;

/** As in `movies.find({ year: ?number }) sort { title: 1 }`. */
function describeShape({ ns, command, shape }) {
  const spell = value => inline(value).replace(/'(\?[^']*)'/g, '$1');
  const [[, first] = [], ...rest] = Object.entries(shape);
  const call = `${ns.slice(ns.indexOf('.') + 1)}.${command}(${first ? spell(first) : ''})`;
  return [call, ...rest.map(([name, value]) => `${name} ${spell(value)}`)].join(' ');
}

const QUERY_COLUMNS = [
  ['>count', ({ count }) => formatCount(count)],
  ['>errors', ({ errors }) => formatCount(errors)],
  ['>total ms', ({ totalMicros }) => milliseconds(totalMicros)],
  ['>p99 ms', ({ p99Micros }) => milliseconds(p99Micros)],
  ['>examined/returned', ({ examinedPerReturned }) => formatCount(examinedPerReturned)],
];

exports.queryStats = (database, options) => {
  const { since, queries } = database.runCommand({ queryStats: 1, ...options });
  return displayedAs(queries, () => {
    const period = `since ${since.toISOString()}`;
    if (queries.length === 0) return `No query has run ${period}.`;
    const shown = queries.slice(0, MOST_SHAPES_SHOWN);
    const [heading] = table(shown, QUERY_COLUMNS);
    const room = Math.max(screenWidth() - widthOf(heading) - 2, NARROWEST_SHAPE);
    return [
      ...table(shown, [...QUERY_COLUMNS, ['query', query => clip(describeShape(query), room)]]),
      paint(`${shown.length} of ${queries.length} shapes, ${period}.`, 'grey'),
    ].join('\n');
  });
};

function describeKind({ kind, spec, isMultiKey, building }) {
  const traits = {
    multikey: isMultiKey && kind === 'ordered',
    unique: spec.unique || spec.name === '_id_',
    sparse: spec.sparse,
    partial: spec.partialFilterExpression,
    TTL: spec.expireAfterSeconds !== undefined,
    hidden: spec.hidden,
    building,
  };
  return [kind, ...Object.keys(traits).filter(trait => traits[trait])].join(', ');
}

/** A text index's key is `{_fts, _ftsx}`, and its fields are among the weights. */
function describeKey({ key, spec }) {
  const { _fts, _ftsx, ...others } = key;
  if (!_fts) return inline(key);
  const fields = Object.keys(spec.weights).map(path => [path, 'text']);
  return inline({ ...others, ...Object.fromEntries(fields) });
}

const INDEX_COLUMNS = [
  ['name', ({ name }) => name],
  ['kind', describeKind],
  ['keys', describeKey],
  ['>entries', ({ entries, spec }) => spec.granularity ? '-' : formatCount(entries)],
  ['>distinct', ({ distinctKeys, spec }) => spec.granularity ? '-' : formatCount(distinctKeys)],
  ['>size', ({ sizeBytes }) => formatBytes(sizeBytes)],
  ['>uses', ({ accesses }) => formatCount(accesses.ops)],
];

exports.showIndexes = collection => {
  const indexes = collection.aggregate([{ $indexStats: {} }]).toArray();
  return displayedAs(indexes, () => indexes.length === 0
    ? `There is no collection called ${oneLine(collection)}.`
    : table(indexes, INDEX_COLUMNS).join('\n'));
};

function describeSuggestion({ createIndex, speedup, sizeBytes, keysPerWrite, ...more }, position) {
  const [before, after] = [more.docsExaminedBefore, more.docsExaminedAfter].map(formatCount);
  return [
    `${position + 1}. ${paint(oneLine(createIndex), 'cyan')}`,
    ...more.insteadOf ? [`   a smaller choice in place of ${oneLine(inline(more.insteadOf))}`] : [],
    `   gain: about ${speedup} times cheaper; documents examined go from ${before} to ${after}`,
    `   price: about ${formatBytes(sizeBytes)}; keys written for each insert: ${keysPerWrite}`,
  ];
}

/** From one `query`, or else from those that have been recorded for the collection. */
exports.suggestIndexes = (database, collectionName, query) => {
  const { session, ...command } = query ?? {};
  const { suggestions, warnings = [] } =
    database.runCommand({ suggestIndexes: collectionName, ...query && { query: command } });
  Object.defineProperty(suggestions, 'warnings', { value: warnings });
  const nothing = `No index would help ${query ? 'this query' : 'the queries in db.queryStats()'}.`;
  const reasons = warnings.map(({ name, reason }) => [oneLine(name), oneLine(reason)]);
  return displayedAs(suggestions, () => [
    ...suggestions.length > 0 ? suggestions.flatMap(describeSuggestion) : [nothing],
    ...section(query ? 'Paths to check' : 'Indexes and paths to reconsider', reasons),
  ].join('\n'));
};
