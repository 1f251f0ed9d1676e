// `db`. Its methods for users and for the server are in `administration.js`.

const { checkReply, refuse, requireDocument } = require('errors.js');
const { Collection, collectionsByName } = require('collection.js');
const { AggregationCursor, Cursor } = require('cursor.js');

class Database {
  #collections = new Map();

  constructor(mongo, name, session = null) {
    if (typeof name !== 'string' || !/^[^/\\. "\0]+$/.test(name)) {
      refuse(`'${name}' cannot name a database: it must be a word without dots or slashes`);
    }
    this._mongo = mongo;
    this._name = name;
    this._session = session;
  }

  /** Calls one of the `native.run` functions. `command` may name a `session`, as options do. */
  _send(run, command, ...rest) {
    let session = this._session;
    if (command.session !== undefined) ({ session, ...command } = command);
    return run(this._mongo._number, this._name, session?._enclose(command) ?? command, ...rest);
  }

  runCommand(command) {
    const body = typeof command === 'string' ? { [command]: 1 } : command;
    return checkReply(this._send(native.run, requireDocument(body, 'a command')));
  }

  adminCommand(command) {
    return this.getSiblingDB('admin').runCommand(command);
  }

  _cursorOver(command) {
    return new Cursor(this, command);
  }

  getName() { return this._name; }
  getMongo() { return this._mongo; }
  toString() { return this._name; }
  _label() { return this._name; }
  toBSON() { refuse(`${this} is a database, not a value; give its name as a string`); }

  getSiblingDB(name) {
    return this._session?.getDatabase(name) ?? this._mongo.getDB(name);
  }

  getCollection(name) {
    let collection = this.#collections.get(name);
    if (!collection) this.#collections.set(name, collection = new Collection(this, name));
    return collection;
  }

  getCollectionInfos(filter = {}, options = {}) {
    const more = typeof options === 'boolean' ? { nameOnly: options } : options;
    const infos = this._cursorOver({ listCollections: 1, filter, ...more }).toArray();
    return infos.sort((left, right) => left.name < right.name ? -1 : 1);
  }

  getCollectionNames() {
    return this.getCollectionInfos({}, { nameOnly: true }).map(({ name }) => name);
  }

  createCollection(name, options) {
    return this.runCommand({ create: name, ...options });
  }

  createView(name, viewOn, pipeline = [], options = {}) {
    return this.createCollection(name, { viewOn, pipeline, ...options });
  }

  dropDatabase(options) {
    const { ok } = this.runCommand({ dropDatabase: 1, ...options });
    return { ok, dropped: this._name };
  }

  aggregate(pipeline, options) {
    return new AggregationCursor(this, 1, pipeline, options);
  }

  stats(scale) {
    return this.runCommand({ dbStats: 1, ...typeof scale === 'number' ? { scale } : scale });
  }

  /** The queries that this process has run on this database, grouped by shape. */
  queryStats(options) {
    return require('tuning.js').queryStats(this, options);
  }

  help() {
    return require('help.js').helpFor('db', this);
  }
}

Object.defineProperties(Database.prototype,
  Object.getOwnPropertyDescriptors(require('administration.js').methods));
Object.setPrototypeOf(Database.prototype, collectionsByName);

exports.Database = Database;
