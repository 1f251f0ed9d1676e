// Write statements: making them from the API's arguments, running them, and adding up the replies.

const { MongoBulkWriteError, checkReply, refuse, requireDocument } = require('errors.js');
const { ObjectId } = require('types.js');

const FIELD_OF_STATEMENTS = { insert: 'documents', update: 'updates', delete: 'deletes' };

/** The options that belong to a statement. All others go to its command, which checks them. */
const STATEMENT_OPTIONS = new Set(['arrayFilters', 'collation', 'hint', 'sort', 'upsert']);

function usesOperators(update) {
  if (Array.isArray(update)) return true;
  const names = update instanceof Map ? [...update.keys()] : Object.keys(update);
  return names[0]?.startsWith('$') ?? false;
}

function requireOperators(update) {
  if (!Array.isArray(update) && !usesOperators(requireDocument(update, 'the update'))) {
    refuse('Update document requires atomic operators, such as $set; to replace, use replaceOne');
  }
  return update;
}

function requireReplacement(document) {
  if (usesOperators(requireDocument(document, 'the replacement'))) {
    refuse('Replacement document must not contain atomic operators');
  }
  return document;
}

/** One write: the command's name, its statement, and the options left over for the command. */
function write(command, statement, given) {
  const options = {};
  for (const name in given) {
    (STATEMENT_OPTIONS.has(name) ? statement : options)[name] = given[name];
  }
  return { command, statement, options };
}

/** A copy with an `_id`, where `document` has none. */
function identified(document) {
  if (requireDocument(document, 'what is inserted') instanceof Map) {
    return document.has('_id') ? document : new Map([['_id', new ObjectId()], ...document]);
  }
  const plain = typeof document.toBSON === 'function' ? document.toBSON() : document;
  if (plain._id !== undefined) return plain;
  return Object.assign({ _id: undefined, ...plain }, { _id: new ObjectId() });
}

const filterOf = filter => requireDocument(filter, 'the filter');

/** The kinds of write, each from the arguments of the collection's method of that name. */
const WRITES = {
  insertOne: (document, options) =>
    ({ command: 'insert', statement: identified(document), options }),
  updateOne: (filter, update, options) =>
    write('update', { q: filterOf(filter), u: requireOperators(update) }, options),
  updateMany: (filter, update, options) =>
    write('update', { q: filterOf(filter), u: requireOperators(update), multi: true }, options),
  replaceOne: (filter, document, options) =>
    write('update', { q: filterOf(filter), u: requireReplacement(document) }, options),
  deleteOne: (filter, options) => write('delete', { q: filterOf(filter), limit: 1 }, options),
  deleteMany: (filter, options) => write('delete', { q: filterOf(filter), limit: 0 }, options),

  /** The old form, which also takes `upsert` and `multi` as two booleans. */
  update(filter, update, given, isMulti) {
    const { multi, ...options } =
      typeof given === 'object' ? given ?? {} : { upsert: Boolean(given), multi: isMulti };
    return (multi ? WRITES.updateMany : WRITES.updateOne)(filter, update, options);
  },

  remove(filter, given) {
    const { justOne, ...options } = typeof given === 'object' ? given ?? {} : { justOne: given };
    return (justOne ? WRITES.deleteOne : WRITES.deleteMany)(filter, options);
  },
};

/** The whole command for one write. */
function commandFor(collection, { command, statement, options }) {
  return { [command]: collection._name, [FIELD_OF_STATEMENTS[command]]: [statement], ...options };
}

const idOf = document => document instanceof Map ? document.get('_id') : document._id;

class Tally {
  errors = [];
  result = {
    acknowledged: true,
    insertedCount: 0,
    insertedIds: {},
    matchedCount: 0,
    modifiedCount: 0,
    deletedCount: 0,
    upsertedCount: 0,
    upsertedIds: {},
  };

  /** Takes the reply to `writes` from `start` to `end`. */
  add(reply, writes, start, end, isOrdered) {
    const { result } = this;
    const { n = 0, nModified = 0, upserted = [], writeErrors = [] } = reply;
    for (const error of writeErrors) {
      const index = start + error.index;
      this.errors.push({ ...error, index, op: writes[index].statement });
    }
    if (writes[start].command === 'insert') {
      const failed = new Set(writeErrors.map(({ index }) => start + index));
      for (let index = start; index < end; index++) {
        if (!failed.has(index)) result.insertedIds[index] = idOf(writes[index].statement);
        else if (isOrdered) break;
      }
      result.insertedCount += Number(n);
    } else if (writes[start].command === 'update') {
      for (const { index, _id } of upserted) result.upsertedIds[start + index] = _id;
      result.upsertedCount += upserted.length;
      result.matchedCount += Number(n) - upserted.length;
      result.modifiedCount += Number(nModified);
    } else {
      result.deletedCount += Number(n);
    }
  }
}

/** Sends neighbours of one kind together, in as few commands as the limits allow. */
function runWrites(collection, writes, options) {
  const isOrdered = options?.ordered ?? true;
  const tally = new Tally();
  const mayGoOn = () => !isOrdered || tally.errors.length === 0;
  for (let first = 0; first < writes.length && mayGoOn();) {
    const { command } = writes[first];
    const statements = [];
    while (writes[first + statements.length]?.command === command) {
      statements.push(writes[first + statements.length].statement);
    }
    for (let sent = 0; sent < statements.length && mayGoOn();) {
      const body = { [command]: collection._name, ...options };
      const [reply, end] = collection._database._send(
        native.runStatements, body, FIELD_OF_STATEMENTS[command], statements, sent);
      tally.add(checkReply(reply), writes, first + sent, first + end, isOrdered);
      sent = end;
    }
    first += statements.length;
  }
  return tally;
}

function runBulk(collection, writes, options) {
  if (writes.length === 0) refuse('a bulk write needs at least one operation');
  const { errors, result } = runWrites(collection, writes, options);
  if (errors.length > 0) throw new MongoBulkWriteError(errors, result);
  return result;
}

/** Gives the result that the collection's method for that one write does. */
function runOne(collection, write) {
  const reply = collection._database.runCommand(commandFor(collection, write));
  if (reply.writeErrors) checkReply(reply.writeErrors[0]);
  if (write.command === 'insert') return { acknowledged: true, insertedId: idOf(write.statement) };
  const { n = 0, nModified = 0, upserted = [] } = reply;
  if (write.command === 'delete') return { acknowledged: true, deletedCount: Number(n) };
  return {
    acknowledged: true,
    insertedId: upserted[0]?._id ?? null,
    matchedCount: Number(n) - upserted.length,
    modifiedCount: Number(nModified),
    upsertedCount: upserted.length,
  };
}

/** Takes the options of the `findOneAnd` methods as well as the command's own. */
function findAndModifyCommand(collection, given) {
  const { projection, returnDocument, returnNewDocument, ...options } = given;
  if (![undefined, 'before', 'after'].includes(returnDocument)) {
    refuse(`returnDocument is 'before' or 'after'`);
  }
  if (projection) options.fields = projection;
  if (returnDocument ? returnDocument === 'after' : returnNewDocument) options.new = true;
  return { findAndModify: collection._name, ...options };
}

/** The `findAndModify` options that each of these methods stands for. */
const MODIFICATIONS = {
  findAndModify: options => requireDocument(options, 'the argument'),
  findOneAndDelete: (filter, options) => ({ query: filterOf(filter), remove: true, ...options }),
  findOneAndReplace: (filter, document, options) =>
    ({ query: filterOf(filter), update: requireReplacement(document), ...options }),
  findOneAndUpdate: (filter, update, options) =>
    ({ query: filterOf(filter), update: requireOperators(update), ...options }),
};

Object.assign(exports, {
  MODIFICATIONS,
  WRITES,
  commandFor,
  findAndModifyCommand,
  runBulk,
  runOne,
});
