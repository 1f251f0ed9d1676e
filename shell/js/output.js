// Printing results and errors.

const { STANDARD_ERROR, STANDARD_OUTPUT, escapeControls, paint } = require('text.js');

const IN_FULL = { depth: Infinity, items: Infinity };
/** A longer result is printed as it arrives, in pieces of this size. */
const DOCUMENTS_AT_ONCE = 1000;

const settings = { displayBatchSize: 20 };
const toTerminal = native.terminalColumns(STANDARD_OUTPUT) > 0;
/** What `it` continues. */
let currentCursor = null;

const inspect = (value, options) => require('inspect.js').inspect(value, { paint, ...options });
const writeLine = (text, stream = STANDARD_OUTPUT) => native.write(stream, `${text}\n`);

function renderPage(cursor) {
  currentCursor = cursor;
  const documents = cursor._take(settings.displayBatchSize);
  if (documents.length === 0) return '';
  return inspect(documents, IN_FULL) + (cursor.hasNext() ? '\nType "it" for more' : '');
}

function render(value, options) {
  if (typeof value === 'string') return escapeControls(value);
  if (typeof value?._display === 'function') return value._display();
  if (value instanceof Error) return escapeControls(String(value));
  return isCursor(value) ? renderPage(value) : inspect(value, options);
}

function isCursor(value) {
  return typeof value?._take === 'function' && typeof value._display !== 'function';
}

function printWholeCursor(cursor) {
  let documents = cursor._take(DOCUMENTS_AT_ONCE);
  if (!cursor.hasNext()) return writeLine(documents.length > 0 ? inspect(documents, IN_FULL) : '');
  writeLine('[');
  for (; documents.length > 0; documents = cursor._take(DOCUMENTS_AT_ONCE)) {
    const lines = documents.map(item => `  ${inspect(item, { ...IN_FULL, indentation: 2 })}`);
    writeLine(lines.join(',\n') + (cursor.hasNext() ? ',' : ''));
  }
  return writeLine(']');
}

/** Prints a statement's value. A cursor gives one page of its documents unless `whole`. */
function printResult(value, whole) {
  if (whole && isCursor(value)) printWholeCursor(value);
  else writeLine(render(value, IN_FULL));
}

/** A script's own strings reach a file or a pipe unchanged, since they may be data. */
/** Fills the `%s`, `%d` and their relatives in a first string, as `console.log` does. */
function formatted([first, ...rest]) {
  if (typeof first !== 'string' || rest.length === 0) return [first, ...rest];
  const show = value => typeof value === 'string' ? value : require('inspect.js').inspect(value);
  const fillers = { s: show, d: Number, i: parseInt, f: parseFloat, j: JSON.stringify, o: show };
  const text = first.replace(/%([sdifjoO%])/g, (mark, letter) => {
    if (letter === '%') return letter;
    return rest.length > 0 ? fillers[letter.toLowerCase()](rest.shift()) : mark;
  });
  return [text, ...rest];
}

const logTo = stream => (...values) => printTo(stream, values.length > 0 ? formatted(values) : []);

function printTo(stream, values, options) {
  const isRaw = value => typeof value === 'string' && !toTerminal && stream === STANDARD_OUTPUT;
  writeLine(values.map(value => isRaw(value) ? value : render(value, options)).join(' '), stream);
}

function nextPage() {
  return currentCursor?.hasNext() ? currentCursor : 'no cursor';
}

/** "file:line" for each call in the user's own scripts, innermost first. */
function placesOf(error) {
  const isOurs = place => place.startsWith('sheaf:');
  const thrownAt = error.sourceURL === undefined ? [] : [`${error.sourceURL}:${error.line}`];
  const calls = [...String(error.stack ?? '').matchAll(/@(.+:\d+):\d+$/gm)].map(match => match[1]);
  return [...new Set([...thrownAt, ...calls])]
    .filter(place => !isOurs(place) && !place.startsWith('prompt:'));
}

/** `statementPlace` stands in for the calls of an error that has none in the user's scripts. */
function describeError(error, statementPlace) {
  const at = places => places.map(place => `\n    at ${escapeControls(place)}`).join('');
  const otherwise = statementPlace ? [statementPlace] : [];
  if (!(error instanceof Error)) return `Error: ${render(error)}${at(otherwise)}`;
  const heading = escapeControls(error.name + (error.codeName ? `[${error.codeName}]` : ''));
  const code = typeof error.code === 'number' ? ` (code ${error.code})` : '';
  const lines = [`${paint(heading, 'red')}: ${escapeControls(String(error.message))}${code}`];
  if (error.errInfo) lines.push(`Additional information: ${inspect(error.errInfo, IN_FULL)}`);
  if (error.writeErrors) {
    lines.push(`Failed statements: ${inspect(error.writeErrors.map(({ index }) => index))}`);
    lines.push(`Result: ${inspect(error.result)}`);
  }
  const places = placesOf(error);
  return lines.join('\n') + at(places.length > 0 ? places : otherwise);
}

Object.assign(exports, {
  IN_FULL,
  describeError,
  nextPage,
  log: logTo(STANDARD_OUTPUT),
  logError: logTo(STANDARD_ERROR),
  print: (...values) => printTo(STANDARD_OUTPUT, values),
  printResult,
  printjson: (...values) => printTo(STANDARD_OUTPUT, values, { ...IN_FULL, compact: false }),
  settings,
  writeLine,
});
