// `db.NAME`. Its methods for indexes and statistics are in `indexes.js`.

const { checkReply, refuse, requireDocument, unlessAbsent } = require('errors.js');
const { AggregationCursor, FindCursor } = require('cursor.js');
const { MODIFICATIONS, WRITES, findAndModifyCommand, runBulk, runOne } = require('writes.js');

/**
 * The prototype of last resort for a database or a collection, where any other property names a
 * collection inside it. Methods are found before it, and so cost no more than any others.
 */
const collectionsByName = new Proxy({}, {
  get(inherited, name, receiver) {
    const isOrdinary = typeof name !== 'string' || name.startsWith('_') || name in inherited;
    return isOrdinary ? Reflect.get(inherited, name, receiver) : receiver.getCollection(name);
  },
});

/** An ObjectId alone stands for the document that has it. */
function queryOf(filter) {
  if (filter === undefined || filter === null) return {};
  return filter._bsontype === 'ObjectId' ? { _id: filter } : requireDocument(filter, 'the filter');
}

class Collection {
  constructor(database, name) {
    if (typeof name !== 'string' || name === '') refuse('a collection needs a name');
    this._database = database;
    this._name = name;
  }

  getName() { return this._name; }
  getFullName() { return `${this._database._name}.${this._name}`; }
  getDB() { return this._database; }
  getMongo() { return this._database._mongo; }
  getCollection(suffix) { return this._database.getCollection(`${this._name}.${suffix}`); }
  toString() { return this.getFullName(); }
  _label() { return this.getFullName(); }
  toBSON() { refuse(`${this} is a collection, not a value; give its name as a string`); }
  help() { return require('help.js').helpFor('db.COLLECTION', this); }

  runCommand(name, options) {
    return this._database.runCommand(
      typeof name === 'string' ? { [name]: this._name, ...options } : name);
  }

  _findCommand(filter, projection, options) {
    const command = { find: this._name, filter: queryOf(filter) };
    if (projection) command.projection = projection;
    return Object.assign(command, options);
  }

  find(filter, projection, options) {
    return new FindCursor(this._database, this._findCommand(filter, projection, options));
  }

  findOne(filter, projection, options) {
    const command = this._findCommand(filter, projection, options);
    command.limit = 1;
    command.singleBatch = true;
    const batch = this._database._send(native.runForBatch, command);
    return (Array.isArray(batch) ? batch[0] : checkReply(batch)) ?? null;
  }

  /** Takes an array of stages and options, or the stages one by one. */
  _pipelineCursor(given) {
    const [pipeline, { explain, ...options } = {}] = Array.isArray(given[0]) ? given : [given];
    return [new AggregationCursor(this._database, this._name, pipeline, options), explain];
  }

  aggregate(...given) {
    const [cursor, explain] = this._pipelineCursor(given);
    if (explain) return cursor.explain(explain === true ? 'queryPlanner' : explain);
    // A pipeline that writes must run even if nobody reads its result.
    const { $out, $merge } = cursor._command.pipeline.at(-1) ?? {};
    if ($out || $merge) cursor.hasNext();
    return cursor;
  }

  countDocuments(filter, { skip, limit, ...options } = {}) {
    const stages = [{ $match: queryOf(filter) }];
    if (skip) stages.push({ $skip: skip });
    if (limit) stages.push({ $limit: limit });
    stages.push({ $group: { _id: 1, n: { $sum: 1 } } });
    return Number(this.aggregate(stages, options).next()?.n ?? 0);
  }

  estimatedDocumentCount(options) {
    return Number(this.runCommand('count', options).n);
  }

  count(filter, options) {
    return this.estimatedDocumentCount({ query: queryOf(filter), ...options });
  }

  distinct(key, filter, options) {
    return this.runCommand('distinct', { key, query: queryOf(filter), ...options }).values;
  }

  insertMany(documents, options) {
    if (!Array.isArray(documents)) refuse('insertMany takes an array of documents');
    const writes = Array.from(documents, document => WRITES.insertOne(document));
    return { acknowledged: true, insertedIds: runBulk(this, writes, options).insertedIds };
  }

  insert(documents, options) {
    return this.insertMany(Array.isArray(documents) ? documents : [documents], options);
  }

  save(document, options) {
    if (document?._id === undefined) return this.insertOne(document, options);
    return this.replaceOne({ _id: document._id }, document, { upsert: true, ...options });
  }

  bulkWrite(operations, options) { return require('bulk.js').bulkWrite(this, operations, options); }
  initializeOrderedBulkOp() { return new (require('bulk.js').Bulk)(this, true); }
  initializeUnorderedBulkOp() { return new (require('bulk.js').Bulk)(this, false); }

  explain(verbosity) {
    return new (require('explainable.js').Explainable)(this, verbosity);
  }

  drop(options) {
    unlessAbsent(() => this.runCommand('drop', options));
    return true;
  }

  renameCollection(name, dropTarget = false) {
    const to = this._database.getCollection(name).getFullName();
    return this._database.adminCommand({ renameCollection: this.getFullName(), to, dropTarget });
  }

  exists() {
    return this._database.getCollectionInfos({ name: this._name })[0] ?? null;
  }

  watch() { refuse('change streams are not supported'); }
  mapReduce() { refuse('mapReduce is not supported; use aggregate, with $group'); }
}

for (const [name, makeWrite] of Object.entries(WRITES)) {
  Collection.prototype[name] = function (...given) {
    return runOne(this, makeWrite(...given));
  };
}
for (const [name, makeOptions] of Object.entries(MODIFICATIONS)) {
  Collection.prototype[name] = function (...given) {
    return this.runCommand(findAndModifyCommand(this, makeOptions(...given))).value;
  };
}
Object.assign(Collection.prototype, require('indexes.js').methods);
Object.setPrototypeOf(Collection.prototype, collectionsByName);

Object.assign(exports, { Collection, collectionsByName, queryOf });
