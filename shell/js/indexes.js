// The methods of a collection for its indexes and statistics.

const { checkReply, refuse, requireDocument } = require('errors.js');
const { takeApart } = require('marshal.js');
const { STANDARD_ERROR } = require('text.js');

/** `{year: 1, cast: -1}` is called `year_1_cast_-1`. */
function usualName(key) {
  const [, namesAndValues] = takeApart(key);
  return namesAndValues.join('_');
}

const storageStats = (collection, scale = 1) => collection.runCommand('collStats', { scale });

function setHidden(collection, index, hidden) {
  const named = typeof index === 'string' ? { name: index } : { keyPattern: index };
  return collection.runCommand('collMod', { index: { ...named, hidden } });
}

exports.methods = {
  createIndexes(keys, given) {
    if (!Array.isArray(keys)) refuse('createIndexes takes an array of keys');
    const [command, options] = [{ createIndexes: this._name }, {}];
    for (const [name, value] of Object.entries(given ?? {})) {
      const isTheCommands = ['comment', 'maxTimeMS', 'session', 'writeConcern'].includes(name);
      (isTheCommands ? command : options)[name] = value;
    }
    command.indexes = keys
      .map(key => typeof key === 'string' ? { [key]: 1 } : requireDocument(key, 'the key'))
      .map(key => ({ key, name: usualName(key), ...options }));
    checkReply(native.terminalColumns(STANDARD_ERROR) > 0
      ? require('progress.js').buildIndexes(this, command)
      : this._database._send(native.run, command));
    return command.indexes.map(({ name }) => name);
  },

  createIndex(key, options) { return this.createIndexes([key], options)[0]; },
  ensureIndex(key, options) { return this.createIndexes([key], options); },

  getIndexes() { return this._database._cursorOver({ listIndexes: this._name }).toArray(); },
  getIndexSpecs() { return this.getIndexes(); },
  getIndices() { return this.getIndexes(); },
  getIndexKeys() { return this.getIndexes().map(({ key }) => key); },

  /** Takes a name or a key. */
  dropIndex(index) {
    if (index === undefined || index === '*' || Array.isArray(index)) {
      refuse('dropIndex takes one name or key; for several, use dropIndexes');
    }
    return this.dropIndexes(index);
  },

  dropIndexes(index = '*') { return this.runCommand('dropIndexes', { index }); },
  hideIndex(index) { return setHidden(this, index, true); },
  unhideIndex(index) { return setHidden(this, index, false); },
  reIndex() { return this.runCommand('reIndex'); },

  showIndexes() { return require('tuning.js').showIndexes(this); },
  suggestIndexes() { return require('tuning.js').suggestIndexes(this._database, this._name); },

  stats(options) {
    const { scale, ...others } = typeof options === 'number' ? { scale: options } : options ?? {};
    for (const name of Object.keys(others)) refuse(`stats takes scale, not '${name}'`);
    return storageStats(this, scale);
  },

  dataSize() { return Number(storageStats(this).size); },
  storageSize() { return Number(storageStats(this).storageSize); },
  totalIndexSize() { return Number(storageStats(this).totalIndexSize); },
  totalSize() { return Number(storageStats(this).totalSize); },
  isCapped() { return Boolean(this.exists()?.options.capped); },

  validate(options) {
    return this.runCommand('validate', typeof options === 'boolean' ? { full: options } : options);
  },
};
