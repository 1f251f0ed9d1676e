// The few parts of Node that scripts written for MongoDB's shell lean on.

const { Buffer } = require('bytes.js');
const { STANDARD_ERROR, STANDARD_OUTPUT, escapeControls } = require('text.js');

const write = (path, data, appends) => void native.writeFile(path, Buffer.from(data), appends);

const fs = {
  existsSync: native.fileExists,
  writeFileSync: (path, data) => write(path, data, false),
  appendFileSync: (path, data) => write(path, data, true),
  readFileSync(path, options) {
    const bytes = new Buffer(native.readFile(path).buffer);
    const encoding = options?.encoding ?? options;
    return encoding ? bytes.toString(encoding) : bytes;
  },
};

const streamFor = number => ({
  write(text) {
    native.write(number, native.terminalColumns(number) > 0 ? escapeControls(String(text)) : text);
    return true;
  },
});

const process = {
  env: new Proxy({}, { get: (set, name) => set[name] ?? native.environmentVariable(String(name)) }),
  exit: (status = 0) => native.exit(status),
  stdout: streamFor(STANDARD_OUTPUT),
  stderr: streamFor(STANDARD_ERROR),
};

class AssertionError extends Error {
  name = 'AssertionError';
}

function assert(holds, message = 'the assertion failed') {
  if (!holds) throw new AssertionError(message);
}

const spell = value => require('inspect.js').inspect(value, require('output.js').IN_FULL);

const assertion = (holds, relation) => (left, right, message) => {
  if (!holds(left, right)) assert(false, message ?? `${spell(left)} ${relation} ${spell(right)}`);
};

Object.assign(assert, {
  ok: assert,
  equal: assertion((left, right) => left == right, 'does not equal'),
  strictEqual: assertion(Object.is, 'is not'),
  deepStrictEqual: assertion((left, right) => spell(left) === spell(right), 'differs from'),
  throws(action, message = 'nothing was thrown') {
    try {
      action();
    } catch (error) {
      return error;
    }
    return assert(false, message);
  },
});
assert.eq = assert.deepEqual = assert.deepStrictEqual;

const MODULES = new Map(Object.entries({ assert, fs, process }));

function requireModule(name) {
  const module = MODULES.get(name.replace(/^node:/, ''));
  if (module) return module;
  throw new Error(`the modules are ${[...MODULES.keys()].join(', ')}, not '${name}'; ` +
    'to run a script, use load()');
}

Object.assign(exports, { Buffer, assert, fs, process, require: requireModule });
