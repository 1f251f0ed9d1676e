// Cursors. None sends its command before its first document is wanted.

const { refuse, requireDocument } = require('errors.js');

/** Bounds the documents that are held as JavaScript objects while a cursor is walked. */
const USUAL_BATCH_SIZE = 1000;

let uses = 0;

/** The server's half of a cursor. It holds no documents, so the connection may keep it. */
class ServerCursor {
  lastUse = ++uses;

  constructor(database, { id, ns }, session) {
    this.database = database;
    this.id = id;
    this.collection = ns.slice(ns.indexOf('.') + 1);
    this.session = session && { session };
    database._mongo._noteOpen(this);
  }

  fetch(batchSize) {
    const { database, id, collection, session } = this;
    const { cursor } = database.runCommand({ getMore: id, collection, batchSize, ...session });
    if (cursor.id.isZero()) database._mongo._noteClosed(this);
    return cursor;
  }

  close() {
    this.database._mongo._noteClosed(this);
    this.database.runCommand({ killCursors: this.collection, cursors: [this.id], ...this.session });
  }
}

class Cursor {
  #hasStarted = false;
  #serverCursor = null;
  #batch = [];
  #position = 0;
  #transforms = [];

  constructor(database, command) {
    this._database = database;
    this._command = command;
  }

  _set(option, value) {
    if (this.#hasStarted) refuse(`${option} cannot change once a cursor has been read`);
    this._command[option] = value;
    return this;
  }

  #fetch() {
    if (this.#hasStarted) {
      const batchSize = this._command.batchSize || this._command.cursor?.batchSize;
      const { id, nextBatch } = this.#serverCursor.fetch(batchSize || USUAL_BATCH_SIZE);
      this.#batch = nextBatch;
      if (id.isZero()) this.#serverCursor = null;
    } else {
      const { cursor } = this._database.runCommand(this._command);
      this.#hasStarted = true;
      this.#batch = cursor.firstBatch;
      if (!cursor.id.isZero()) {
        this.#serverCursor = new ServerCursor(this._database, cursor, this._command.session);
      }
    }
    this.#position = 0;
  }

  hasNext() {
    if (this.#serverCursor) this.#serverCursor.lastUse = ++uses;
    while (this.objsLeftInBatch() === 0 && !this.isClosed()) this.#fetch();
    return this.objsLeftInBatch() > 0;
  }

  /** Null after the last document. */
  next() {
    if (!this.hasNext()) return null;
    let document = this.#batch[this.#position++];
    for (const transform of this.#transforms) document = transform(document);
    return document;
  }

  _take(most) {
    const documents = [];
    while (documents.length < most && this.hasNext()) documents.push(this.next());
    return documents;
  }

  *[Symbol.iterator]() {
    while (this.hasNext()) yield this.next();
  }

  /** Stops early if `visit` gives false. */
  forEach(visit) {
    while (this.hasNext()) {
      if (visit(this.next()) === false) break;
    }
  }

  map(transform) {
    this.#transforms.push(transform);
    return this;
  }

  itcount() {
    let count = 0;
    for (; this.hasNext(); this.next()) count++;
    return count;
  }

  close() {
    this.#serverCursor?.close();
    this.#hasStarted = true;
    this.#serverCursor = null;
    this.#position = this.#batch.length;
  }

  toArray() { return this._take(Infinity); }
  tryNext() { return this.next(); }
  objsLeftInBatch() { return this.#batch.length - this.#position; }
  isClosed() { return this.#hasStarted && this.#serverCursor === null; }
  isExhausted() { return this.isClosed() && this.objsLeftInBatch() === 0; }
  pretty() { return this; }
  help() { return require('help.js').helpFor('cursor', this); }
  _cursorDocuments() { return this.toArray(); }
  _label() { return '[Cursor]'; }
  toJSON() { return this.toArray(); }
  toBSON() { return refuse('a cursor cannot be stored; call its toArray()'); }
}

const VERBOSITIES = new Map([[undefined, 'queryPlanner'], [false, 'queryPlanner'],
  [true, 'allPlansExecution']]);

function explain(database, { session, ...command }, verbosity) {
  return database.runCommand({
    explain: command, verbosity: VERBOSITIES.get(verbosity) ?? verbosity, ...session && { session },
  });
}

/** What `find` and `aggregate` have in common. */
class QueryCursor extends Cursor {
  allowDiskUse(allow = true) { return this._set('allowDiskUse', allow); }
  collation(collation) { return this._set('collation', collation); }
  comment(comment) { return this._set('comment', comment); }
  hint(index) { return this._set('hint', index); }
  maxTimeMS(milliseconds) { return this._set('maxTimeMS', milliseconds); }
  readConcern(level) { return this._set('readConcern', { level }); }
  readPref(mode) { return this._set('$readPreference', { mode }); }

  explain(verbosity) { return explain(this._database, this._command, verbosity); }
  showPlan(options) { return require('plan.js').showPlan(this, options); }
  suggestIndexes() {
    const { find, aggregate } = this._command;
    return require('tuning.js').suggestIndexes(this._database, find ?? aggregate, this._command);
  }
}

class FindCursor extends QueryCursor {
  batchSize(size) { return this._set('batchSize', size); }
  max(key) { return this._set('max', key); }
  min(key) { return this._set('min', key); }
  noCursorTimeout() { return this._set('noCursorTimeout', true); }
  projection(fields) { return this._set('projection', fields); }
  returnKey(enabled = true) { return this._set('returnKey', enabled); }
  showRecordId(enabled = true) { return this._set('showRecordId', enabled); }
  skip(count) { return this._set('skip', count); }
  tailable() { return this._set('tailable', true); }
  limit(count) { return this._set('limit', count < 0 ? -count : count); }

  /** Takes a document, or one field's name and a direction. */
  sort(order, direction = 1) {
    return this._set('sort', typeof order === 'string' ? { [order]: direction } : order);
  }

  _countCommand(appliesSkipAndLimit) {
    const command = { count: this._command.find, query: this._command.filter };
    const paging = appliesSkipAndLimit ? ['skip', 'limit'] : [];
    for (const option of ['collation', 'hint', 'maxTimeMS', 'readConcern', 'session', ...paging]) {
      if (this._command[option] !== undefined) command[option] = this._command[option];
    }
    return command;
  }

  count() { return Number(this._database.runCommand(this._countCommand(true)).n); }
  size() { return this.count(); }
}

class AggregationCursor extends QueryCursor {
  constructor(database, collectionName, pipeline = [], { batchSize, ...options } = {}) {
    if (!Array.isArray(pipeline)) refuse('a pipeline must be an array of stages');
    for (const stage of pipeline) requireDocument(stage, 'each stage');
    super(database, { aggregate: collectionName, pipeline, cursor: {}, ...options });
    if (batchSize !== undefined) this.batchSize(batchSize);
  }

  #append(stage) { return this._set('pipeline', [...this._command.pipeline, stage]); }

  batchSize(size) { return this._set('cursor', { batchSize: size }); }
  limit(count) { return this.#append({ $limit: count }); }
  projection(fields) { return this.#append({ $project: fields }); }
  skip(count) { return this.#append({ $skip: count }); }
  sort(order) { return this.#append({ $sort: order }); }
}

Object.assign(exports, { AggregationCursor, Cursor, FindCursor, explain });
