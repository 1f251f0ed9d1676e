// What `shell.cpp` calls: the steps that a piece of source goes through.

const { Mongo } = require('connection.js');
const { defineGlobals, readScript, translate } = require('globals.js');
const { describeError, printResult, writeLine } = require('output.js');
const { STANDARD_ERROR, oneLine, paint } = require('text.js');
const { cancelTimers, runNextTimer } = require('timers.js');

/** What becomes of source, by where it comes from. */
const ORIGINS = {
  file: {},
  evaluation: {},
  lastEvaluation: { prints: true, printsWholeCursors: true },
  pipe: { prints: true, redeclares: true },
  prompt: { prints: true, redeclares: true, survivesErrors: true },
};

/** Null, or the options of `EJSON.stringify` with which results are printed. */
let json = null;
let scanner = null;
/** The value of the last statement, or that of its promise once it has one. */
let result;
const rejections = [];

const source = () => require('source.js');
const toJson = value => require('ejson.js').EJSON.stringify(value, null, 2, json);

Object.assign(exports, {
  start(location, database, jsonStyle) {
    json = jsonStyle ? { relaxed: jsonStyle === 'relaxed' } : null;
    const mongo = new Mongo(location);
    defineGlobals(mongo.getDB(database || mongo._defaultDatabase || 'test'));
  },

  readScript,

  prepare(text, origin) {
    // Ctrl-C may have left these behind.
    cancelTimers();
    rejections.length = 0;
    const code = translate(text, ORIGINS[origin]);
    return ORIGINS[origin].prints && /^\s*\{/.test(code) ? source().asExpression(code) : code;
  },

  watch(value) {
    result = value;
    if (value instanceof Promise) value.then(outcome => { result = outcome; });
  },

  noteRejection(promise, reason) {
    rejections.push(reason);
  },

  runNextTimer() {
    if (rejections.length > 0) throw rejections[0];
    return runNextTimer();
  },

  display(origin) {
    const { prints, printsWholeCursors } = ORIGINS[origin];
    if (!prints || result === undefined) return;
    if (json) writeLine(toJson(result));
    else printResult(result, printsWholeCursors);
  },

  report(error, origin, place) {
    if (ORIGINS[origin].survivesErrors) {
      writeLine(`Uncaught ${describeError(error)}`);
      return;
    }
    writeLine(describeError(error, place), STANDARD_ERROR);
    if (json) {
      const { name = 'Error', message = String(error), errorResponse } = error ?? {};
      writeLine(toJson({ name, message, ...errorResponse }));
    }
  },

  greet() {
    writeLine(`${paint(`Sheaf ${native.version}`, 'bold')} on ${oneLine(db.getMongo())}`);
    writeLine('Type help for help, and Tab to complete a name.\n');
  },

  prompt: () => `${oneLine(db)}> `,

  beginStatement() {
    scanner = new (source().Scanner)();
  },

  /** Takes the statement's next line, and tells whether every bracket is now closed. */
  balances(line) {
    scanner.scan(line);
    return scanner.isAtTopLevel;
  },

  isFinished: text => source().isFinished(text),

  /** A statement that may hold a password is not kept. */
  belongsInHistory: text =>
    !/^\s*(exit|quit)?\s*$/.test(text) &&
    !/\bpwd\b|\bauth\s*\(|\bconnect\s*\(|Password\s*\(|:\/\/\S*@/.test(text),

  complete: text => require('completion.js').complete(text),
});
