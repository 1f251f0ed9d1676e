// What Tab offers. It reads names and properties, and never makes a call that the line spells out.

const { Collection } = require('collection.js');
const { AggregationCursor, FindCursor } = require('cursor.js');
const { Database } = require('database.js');

const OPERATORS = `
  eq ne gt gte lt lte in nin and or nor not exists type regex options mod all size elemMatch expr
  jsonSchema text search language caseSensitive diacriticSensitive meta bitsAllClear bitsAllSet
  bitsAnyClear bitsAnySet comment natural

  set unset setOnInsert inc mul min max rename currentDate push pop pull pullAll addToSet each
  position slice sort bit

  addFields bucket bucketAuto collStats count densify documents facet fill graphLookup group
  indexStats limit lookup match merge out project redact replaceRoot replaceWith sample
  setWindowFields skip sortByCount unionWith unwind

  sum avg first last firstN lastN minN maxN top topN bottom bottomN median percentile stdDevPop
  stdDevSamp mergeObjects rank denseRank documentNumber shift

  abs add subtract multiply divide ceil floor round trunc pow sqrt exp ln log log10 cmp cond ifNull
  switch let literal rand arrayElemAt arrayToObject objectToArray concatArrays filter map reduce
  range reverseArray sortArray zip isArray isNumber indexOfArray setUnion setIntersection
  setDifference setEquals setIsSubset getField setField concat split substrCP substrBytes strLenCP
  strLenBytes indexOfCP toLower toUpper trim ltrim rtrim replaceOne replaceAll regexMatch regexFind
  regexFindAll convert toBool toDate toDecimal toDouble toInt toLong toObjectId toString dateAdd
  dateDiff dateSubtract dateTrunc dateFromParts dateFromString dateToParts dateToString year month
  week dayOfMonth dayOfWeek dayOfYear hour minute second millisecond
`.trim().split(/\s+/).map(name => `$${name}`);

/** The prototype of what each method gives, where Tab can know it without the call. */
const RESULTS = new Map([
  ['aggregate', () => AggregationCursor.prototype],
  ['explain', () => require('explainable.js').Explainable.prototype],
  ['find', () => FindCursor.prototype],
  ['getCollection', () => Collection.prototype],
  ['getSiblingDB', () => Database.prototype],
  ['toArray', () => Array.prototype],
]);

/** Methods for JavaScript and the shell to call, and not for people. */
const PROTOCOL = ['constructor', 'toBSON', 'toJSON'];

/** The public names of `object` and of its classes. */
function namesIn(object) {
  const names = [];
  for (let owner = Object(object); owner && owner !== Object.prototype;) {
    names.push(...Object.getOwnPropertyNames(owner));
    owner = Object.getPrototypeOf(owner);
  }
  return names.filter(name => /^[A-Za-z$][\w$]*$/.test(name) && !PROTOCOL.includes(name));
}

/** The names that may follow `chain` and a dot, where `chain` ends in a call. */
function namesAfterCall(chain) {
  // Emptying the innermost brackets, again and again, leaves only the chain's own calls.
  let flat = chain.replace(/'[^']*'|"[^"]*"/g, '');
  while (/\([^()]*\)/.test(flat)) flat = flat.replace(/\([^()]*\)/g, '#');
  const calls = /[\w$.#\s]*$/.exec(flat)[0].match(/[\w$]+(?=#)/g) ?? [];
  const known = calls.findLast(name => RESULTS.has(name));
  return known ? namesIn(RESULTS.get(known)()) : [];
}

function namesAfter(chain) {
  const path = /(?:^|[^\w$.)\]])([A-Za-z_$][\w$]*(?:\.[\w$]+)*)$/.exec(chain)?.[1];
  if (!path) {
    const isOnCollection = /getSiblingDB\([^()]*\)\.[\w$.]+$|\bdb\[[^\]]*\]$/.test(chain);
    return isOnCollection ? namesIn(Collection.prototype) : namesAfterCall(chain);
  }
  const owner = native.evaluate(path, 'prompt');
  const collections = owner instanceof Database ? owner.getCollectionNames() : [];
  return [...namesIn(owner), ...collections.filter(name => /^[A-Za-z$][\w$.]*$/.test(name))];
}

function namesFor(before, word) {
  if (/^\s*use\s+$/.test(before)) return db.getMongo().getDBNames();
  if (/^\s*show\s+$/.test(before)) return require('directives.js').topics;
  if (before.endsWith('.')) return namesAfter(before.slice(0, -1));
  return word.startsWith('$') ? OPERATORS : namesIn(globalThis);
}

function complete(line) {
  const [word] = /[\w$]*$/.exec(line);
  const names = namesFor(line.slice(0, line.length - word.length), word);
  const candidates = names.filter(name => name.startsWith(word) && /^[!-~]+$/.test(name));
  return { word, candidates: [...new Set(candidates)].sort() };
}

Object.assign(exports, { complete, namesIn });
