// A store or a server, as `db.getMongo()` gives it.

const { refuse } = require('errors.js');
const { Database } = require('database.js');

const ADDRESS = /^(mongodb(?:\+srv)?:\/\/)(?:[^/?]*@)?([^/?]*)\/?([^?]*)\??(.*)$/;

/** A cursor that a script drops unfinished stays open on the server, which limits their number. */
const MOST_OPEN_CURSORS = 4000;

class Mongo {
  #location;
  #databases = new Map();
  /** What each unfinished cursor keeps on the server: `{close, lastUse}`. */
  #openCursors = new Set();

  constructor(location) {
    this.#open(location);
  }

  #open(location) {
    [this._number, this._defaultDatabase] = native.connect(location);
    this.#location = location;
  }

  /** Connects again as `user`, or as nobody. A store in this process needs no login. */
  _logIn(source, user, password) {
    const [, scheme, hosts, database, options] = ADDRESS.exec(this.#location) ??
      refuse('whoever can open a store file may do everything in it; logins are for servers');
    const kept = options.split('&').filter(option => option && !/^authSource=/i.test(option));
    const login = user ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : '';
    if (user) kept.push(`authSource=${encodeURIComponent(source)}`);
    this.#open(`${scheme}${login}${hosts}/${database}?${kept.join('&')}`);
  }

  _noteOpen(serverCursor) {
    if (this.#openCursors.add(serverCursor).size <= MOST_OPEN_CURSORS) return;
    const byAge = [...this.#openCursors].sort((left, right) => left.lastUse - right.lastUse);
    for (const abandoned of byAge.slice(0, MOST_OPEN_CURSORS / 4)) abandoned.close();
  }

  _noteClosed(serverCursor) {
    this.#openCursors.delete(serverCursor);
  }

  getDB(name) {
    if (!this.#databases.has(name)) this.#databases.set(name, new Database(this, name));
    return this.#databases.get(name);
  }

  getDBs(options) {
    return this.getDB('admin').runCommand({ listDatabases: 1, ...options });
  }

  getDBNames() {
    return this.getDBs({ nameOnly: true }).databases.map(({ name }) => name);
  }

  /** Without the login. */
  getURI() {
    return this.#location.replace(/(?<=^mongodb(\+srv)?:\/\/)[^/?]*@/, '');
  }

  startSession(options) {
    return new (require('session.js').Session)(this, options);
  }

  toString() { return this.getURI(); }
  _label() { return this.getURI(); }
}

/** What scripts call `new Mongo(address)`. Only the shell's own connection may be to a file. */
function connectToServer(address = '127.0.0.1') {
  return new Mongo(ADDRESS.test(address) ? address : `mongodb://${address}`);
}

Object.assign(exports, { Mongo, connectToServer });
