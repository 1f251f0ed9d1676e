// `bulkWrite`, and the older builder that `initializeOrderedBulkOp` starts.

const { refuse, requireDocument } = require('errors.js');
const { WRITES, runBulk } = require('writes.js');

/** The fields of each kind of operation that are its method's arguments. The rest are options. */
const ARGUMENTS = new Map([
  ['insertOne', ['document']],
  ['updateOne', ['filter', 'update']],
  ['updateMany', ['filter', 'update']],
  ['replaceOne', ['filter', 'replacement']],
  ['deleteOne', ['filter']],
  ['deleteMany', ['filter']],
]);

function writeFor(operation) {
  const [kind, ...others] = Object.keys(requireDocument(operation, 'each operation'));
  const names = ARGUMENTS.get(kind);
  if (!names || others.length > 0) {
    refuse(`each operation has one field, out of ${[...ARGUMENTS.keys()].join(', ')}`);
  }
  const fields = requireDocument(operation[kind], kind);
  if (kind === 'insertOne' && !('document' in fields)) return WRITES.insertOne(fields);
  const options = Object.entries(fields).filter(([name]) => !names.includes(name));
  const write = WRITES[kind](...names.map(name => fields[name]), Object.fromEntries(options));
  const [unknown] = Object.keys(write.options);
  if (unknown) refuse(`${kind} has no option '${unknown}'`);
  return write;
}

exports.bulkWrite = (collection, operations, options) => {
  if (!Array.isArray(operations)) refuse('bulkWrite takes an array of operations');
  return runBulk(collection, operations.map(writeFor), options);
};

/** What `Bulk.find` gives: options first, and then one write to the documents that match. */
class BulkSelection {
  #filter;
  #add;
  #options = {};

  constructor(filter, add) {
    this.#filter = filter;
    this.#add = add;
  }

  #with(option) {
    Object.assign(this.#options, option);
    return this;
  }

  #write(kind, ...change) {
    return this.#add(WRITES[kind](this.#filter, ...change, this.#options));
  }

  arrayFilters(arrayFilters) { return this.#with({ arrayFilters }); }
  collation(collation) { return this.#with({ collation }); }
  hint(hint) { return this.#with({ hint }); }
  upsert() { return this.#with({ upsert: true }); }

  update(update) { return this.#write('updateMany', update); }
  updateOne(update) { return this.#write('updateOne', update); }
  replaceOne(document) { return this.#write('replaceOne', document); }
  delete() { return this.#write('deleteMany'); }
  deleteOne() { return this.#write('deleteOne'); }
  remove() { return this.delete(); }
  removeOne() { return this.deleteOne(); }
}

exports.Bulk = class Bulk {
  #collection;
  #ordered;
  #writes = [];
  #hasRun = false;

  constructor(collection, ordered) {
    this.#collection = collection;
    this.#ordered = ordered;
  }

  #add(write) {
    this.#writes.push(write);
    return this;
  }

  insert(document) { return this.#add(WRITES.insertOne(document)); }
  find(filter) { return new BulkSelection(filter, write => this.#add(write)); }
  _label() { return `[Bulk of ${this.#writes.length} operations]`; }

  execute(writeConcern) {
    if (this.#hasRun) refuse('a bulk can be executed only once');
    this.#hasRun = true;
    return runBulk(this.#collection, this.#writes,
      { ordered: this.#ordered, ...writeConcern && { writeConcern } });
  }
};
