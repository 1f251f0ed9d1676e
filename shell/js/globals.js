// Every name that the shell adds to JavaScript.

const { refuse } = require('errors.js');
const { connectToServer } = require('connection.js');
const { Database } = require('database.js');
const { Decimal128, Double, Int32, Long } = require('numbers.js');
const { IN_FULL, log, logError, nextPage, print, printjson, settings } = require('output.js');
const { STANDARD_OUTPUT } = require('text.js');
const { BSONValue, ...types } = require('types.js');

/** Spares loading the translator for the many scripts that it would leave as they are. */
const MAY_HAVE_DIRECTIVE = /^\s*(use|show|it|help|exit|quit|cls)\b(?!\()/m;

function translate(source, options = {}) {
  const isPlain = !options.redeclares && !MAY_HAVE_DIRECTIVE.test(source);
  return isPlain ? source : require('source.js').translate(source, options);
}

/** Refuses text in another encoding, whose accented letters would be stored as U+FFFD. */
function readScript(path) {
  const bytes = native.readFile(path);
  const text = native.decodeText(bytes);
  if (text.includes('\uFFFD') && native.encodeText(text).length !== bytes.length) {
    const line = text.slice(0, text.indexOf('\uFFFD')).split('\n').length;
    throw new SyntaxError(`${path} is not UTF-8, from line ${line} on; save it as UTF-8`);
  }
  return text.replace(/^\uFEFF/, '');
}

let currentDatabase;

function setDatabase(database) {
  if (!(database instanceof Database)) refuse('db must be a database; choose another name');
  currentDatabase = database;
}

function use(name) {
  if (name === undefined) refuse('use takes the name of a database');
  const isSame = name === currentDatabase.getName();
  setDatabase(currentDatabase.getMongo().getDB(name));
  return `${isSame ? 'already on' : 'switched to'} db ${name}`;
}

function connect(address, user, password) {
  const mongo = connectToServer(address);
  const database = mongo.getDB(mongo._defaultDatabase || 'test');
  if (user) database.auth(user, password);
  return database;
}

const config = {
  get: name => settings[name],
  set(name, value) {
    if (name !== 'displayBatchSize' || !(value >= 1)) {
      refuse('the one setting is displayBatchSize, a positive number');
    }
    settings[name] = value;
    return `Setting "${name}" has been changed`;
  },
};

function quit(status = 0) {
  if (status !== (status & 0xFF)) refuse('an exit status is a whole number from 0 to 255');
  native.exit(status);
}

const tojson = value => require('inspect.js').inspect(value, IN_FULL);
const tojsononeline = value => tojson(value).replace(/\n\s*/g, ' ');

const GLOBALS = {
  ...types,
  Decimal128,
  Double,
  Int32,
  Long,
  BinData: function (subtype, text) { return types.Binary.createFromBase64(text, subtype); },
  HexData: function (subtype, text) { return types.Binary.createFromHexString(text, subtype); },
  MD5: function (text) { return types.Binary.createFromHexString(text, types.Binary.SUBTYPE_MD5); },
  NumberDecimal: Decimal128,
  NumberInt: Int32,
  NumberLong: Long,
  Mongo: connectToServer,

  bsonsize: document => native.bsonSize(document),
  cat: path => native.decodeText(native.readFile(path)),
  cls: () => native.write(STANDARD_OUTPUT, '\x1B[H\x1B[2J'),
  config,
  connect,
  console: { log, info: log, debug: log, warn: logError, error: logError },
  exit: quit,
  help: () => require('help.js').overview(),
  it: nextPage,
  load(path) {
    native.evaluate(translate(readScript(path)), path);
    return true;
  },
  passwordPrompt: () => native.readPassword(),
  performance: { now: () => native.elapsedMilliseconds() },
  print,
  printjson,
  printjsononeline: value => print(tojsononeline(value)),
  quit,
  show: topic => require('directives.js').show(currentDatabase, topic),
  sleep: milliseconds => native.sleep(milliseconds),
  tojson,
  tojsononeline,
  use,
  version: () => native.version,
  ...require('timers.js').globals,
};

/** Globals whose file is read only when a script first uses one of them. */
const LAZY_GLOBALS = {
  Buffer: 'node.js',
  EJSON: 'ejson.js',
  assert: 'node.js',
  fs: 'node.js',
  process: 'node.js',
  require: 'node.js',
};

function defineGlobals(database) {
  Object.assign(globalThis, GLOBALS);
  Object.defineProperty(Object, 'bsonsize', { value: GLOBALS.bsonsize });
  for (const [name, file] of Object.entries(LAZY_GLOBALS)) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: () => require(file)[name],
      set(value) {
        Object.defineProperty(globalThis, name, { value, writable: true });
      },
    });
  }
  setDatabase(database);
  Object.defineProperty(globalThis, 'db',
    { configurable: true, get: () => currentDatabase, set: setDatabase });
}

Object.assign(exports, { defineGlobals, readScript, translate });
