// `db.NAME.explain()`, whose methods give a plan in place of a result, and change nothing.

const { queryOf } = require('collection.js');
const { FindCursor, explain } = require('cursor.js');
const { MODIFICATIONS, WRITES, commandFor, findAndModifyCommand } = require('writes.js');

/** It takes a cursor's options, and then stands for its explanation. */
class ExplainedFind extends FindCursor {
  #verbosity;
  #explanation = null;
  #isRead = false;

  constructor(database, command, verbosity) {
    super(database, command);
    this.#verbosity = verbosity;
  }

  _set(option, value) {
    this.#explanation = null;
    return super._set(option, value);
  }

  finish() { return this.#explanation ??= this.explain(this.#verbosity); }
  count() { return explain(this._database, this._countCommand(true), this.#verbosity); }
  hasNext() { return !this.#isRead; }
  tryNext() { return this.hasNext() ? this.next() : null; }
  itcount() { return [...this].length; }
  toArray() { return [this.finish()]; }
  forEach(visit) { visit(this.finish()); }
  toJSON() { return this.finish(); }
  _cursorDocuments() { return this.finish(); }

  next() {
    this.#isRead = true;
    return this.finish();
  }

  *[Symbol.iterator]() {
    if (this.hasNext()) yield this.next();
  }

  _display() {
    const { IN_FULL } = require('output.js');
    const { paint } = require('text.js');
    return require('inspect.js').inspect(this.finish(), { ...IN_FULL, paint });
  }
}

const FIELDS = ['explainVersion', 'queryPlanner', 'executionStats', 'command', 'serverInfo', 'ok'];

for (const field of FIELDS) {
  Object.defineProperty(ExplainedFind.prototype, field, {
    get() { return this.finish()[field]; },
  });
}

class Explainable {
  constructor(collection, verbosity) {
    this._collection = collection;
    this._verbosity = verbosity;
  }

  _explain(command) { return explain(this._collection._database, command, this._verbosity); }
  _label() { return `Explainable(${this._collection})`; }
  getCollection() { return this._collection; }
  help() { return require('help.js').helpFor('db.COLLECTION.explain()', this); }

  find(...given) {
    const command = this._collection._findCommand(...given);
    return new ExplainedFind(this._collection._database, command, this._verbosity);
  }

  aggregate(...given) {
    const [cursor] = this._collection._pipelineCursor(given);
    return cursor.explain(this._verbosity);
  }

  count(filter, options) {
    return this._explain({ count: this._collection._name, query: queryOf(filter), ...options });
  }

  distinct(key, filter, options) {
    const distinct = this._collection._name;
    return this._explain({ distinct, key, query: queryOf(filter), ...options });
  }
}

for (const [name, makeWrite] of Object.entries(WRITES)) {
  if (name === 'insertOne') continue;
  Explainable.prototype[name] = function (...given) {
    return this._explain(commandFor(this._collection, makeWrite(...given)));
  };
}
for (const [name, makeOptions] of Object.entries(MODIFICATIONS)) {
  Explainable.prototype[name] = function (...given) {
    return this._explain(findAndModifyCommand(this._collection, makeOptions(...given)));
  };
}

exports.Explainable = Explainable;
