// Logical sessions and their transactions.

const { refuse } = require('errors.js');
const { Database } = require('database.js');
const { Long } = require('numbers.js');
const { UUID } = require('types.js');

const RETRY_MILLISECONDS = 120_000;
const LONGEST_PAUSE_MILLISECONDS = 100;
const NO_SUCH_TRANSACTION = 251;

function allowOnly(options, names, owner) {
  const unknown = Object.keys(options).find(name => !names.includes(name));
  if (unknown) refuse(`${owner} has no option '${unknown}'`);
  return options;
}

exports.Session = class Session {
  #mongo;
  #defaults;
  #number = 0;
  #ended = false;
  /** Null, or `{options, hasBegun}`. The server hears of it with the first command. */
  #transaction = null;

  constructor(mongo, options = {}) {
    // With one server, every read follows every earlier write and goes to the primary.
    allowOnly(options,
      ['causalConsistency', 'readPreference', 'retryWrites', 'readConcern', 'writeConcern'],
      'startSession');
    this.#mongo = mongo;
    this.#defaults = options;
    this.id = { id: UUID() };
  }

  getDatabase(name) { return new Database(this.#mongo, name, this); }
  getOptions() { return this.#defaults; }
  hasEnded() { return this.#ended; }
  inTransaction() { return this.#transaction !== null; }
  _label() { return require('inspect.js').inspect(this.id); }

  /** Gives `command` with the fields that make it part of this session and its transaction. */
  _enclose(command) {
    if (this.#ended) refuse('the session has ended');
    const enclosed = { ...command, lsid: this.id };
    if (!this.#transaction) return enclosed;
    Object.assign(enclosed, { txnNumber: new Long(this.#number), autocommit: false });
    if (this.#transaction.hasBegun) return enclosed;
    this.#transaction.hasBegun = true;
    const { readConcern } = this.#transaction.options;
    return { ...enclosed, startTransaction: true, ...readConcern && { readConcern } };
  }

  startTransaction(options = {}) {
    allowOnly(options, ['readConcern', 'writeConcern', 'readPreference', 'maxCommitTimeMS'],
      'startTransaction');
    if (this.#transaction) refuse('a transaction is in progress; commit or abort it first');
    this.#number++;
    this.#transaction = { options: { ...this.#defaults, ...options }, hasBegun: false };
  }

  #conclude(commandName) {
    if (!this.#transaction) refuse('no transaction is in progress');
    const { hasBegun, options: { writeConcern, maxCommitTimeMS: maxTimeMS } } = this.#transaction;
    try {
      if (!hasBegun) return { ok: 1 };
      return this.getDatabase('admin').runCommand({
        [commandName]: 1, ...writeConcern && { writeConcern }, ...maxTimeMS && { maxTimeMS },
      });
    } finally {
      this.#transaction = null;
    }
  }

  commitTransaction() {
    return this.#conclude('commitTransaction');
  }

  abortTransaction() {
    try {
      this.#conclude('abortTransaction');
    } catch (error) {
      // The server aborts a transaction by itself when one of its statements fails.
      if (error.code !== NO_SUCH_TRANSACTION) throw error;
    }
  }

  /** Runs `work` in a transaction, and again for as long as it conflicts with others. */
  withTransaction(work, options) {
    const deadline = Date.now() + RETRY_MILLISECONDS;
    const abortAndRetry = (error, attempt) => {
      if (this.#transaction) this.abortTransaction();
      const isTransient = error?.hasErrorLabel?.('TransientTransactionError');
      if (!isTransient || Date.now() > deadline) throw error;
      native.sleep(Math.random() * Math.min(2 ** attempt, LONGEST_PAUSE_MILLISECONDS));
    };
    const commit = result => {
      if (this.#transaction) this.commitTransaction();
      return result;
    };
    const runFrom = firstAttempt => {
      for (let attempt = firstAttempt; ; attempt++) {
        this.startTransaction(options);
        try {
          const result = work(this);
          if (!(result instanceof Promise)) return commit(result);
          return result.then(commit).catch(error => {
            abortAndRetry(error, attempt);
            return runFrom(attempt + 1);
          });
        } catch (error) {
          abortAndRetry(error, attempt);
        }
      }
    };
    return runFrom(0);
  }

  endSession() {
    if (this.#ended) return;
    if (this.#transaction) this.abortTransaction();
    this.#ended = true;
    this.#mongo.getDB('admin').runCommand({ endSessions: [this.id] });
  }
};
