// Text on its way to a terminal.

const STANDARD_OUTPUT = 1;
const STANDARD_ERROR = 2;

/** All but the tab and the line feed. */
const CONTROLS = /[\0-\x08\x0B-\x1F\x7F-\x9F]/g;

const spellInHex = code => `\\x${code.toString(16).toUpperCase().padStart(2, '0')}`;

/** Spells out the characters with which stored text could command a terminal. */
function escapeControls(text, spell = spellInHex) {
  return text.replace(CONTROLS, control => spell(control.charCodeAt(0)));
}

/** As `escapeControls`, for text that must also stay on its line. */
function oneLine(text) {
  return escapeControls(String(text)).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}

const COLOURS = { bold: 1, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36, grey: 90 };
const COLOUR_CODE = /\x1B\[\d+m/g;

const wantsColour = native.terminalColumns(STANDARD_OUTPUT) > 0 &&
  !native.environmentVariable('NO_COLOR') && native.environmentVariable('TERM') !== 'dumb';

const plain = text => text;
const paint = wantsColour ? (text, colour) => `\x1B[${COLOURS[colour]}m${text}\x1B[0m` : plain;

const withoutColour = text => text.replace(COLOUR_CODE, '');

const DOUBLE_WIDTH =
  /[\u1100-\u115F\u2E80-\uA4CF\uAC00-\uD7A3\uF900-\uFAFF\uFE30-\uFE6F\uFF01-\uFF60\uFFE0-\uFFE6]/g;

/** How many of a terminal's columns `text` takes. A surrogate pair is usually two wide. */
function widthOf(text) {
  if (/^[ -~]*$/.test(text)) return text.length;
  return withoutColour(text).replace(/[\u0300-\u036F]/g, '').replace(DOUBLE_WIDTH, '  ').length;
}

function pad(text, width, toTheRight) {
  const space = ' '.repeat(Math.max(width - widthOf(text), 0));
  return toTheRight ? space + text : text + space;
}

/** Cuts uncoloured text that is longer than `width`. */
const clip = (text, width) =>
  text.length <= width ? text : `${[...text].slice(0, Math.max(width - 1, 0)).join('')}…`;

const screenWidth = () => native.terminalColumns(STANDARD_OUTPUT) || 100;

/** Lines up rows of cells that are safe to print. `isNumeric(column)` aligns one to the right. */
function alignColumns(rows, isNumeric = () => false) {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column])), 0));
  return rows.map(row =>
    row.map((cell, column) => pad(cell, widths[column], isNumeric(column))).join('  ').trimEnd());
}

/** The lines of a titled list that follows other text, or none if it is empty. */
function section(title, rows) {
  if (rows.length === 0) return [];
  return ['', paint(title, 'bold'), ...alignColumns(rows).map(line => `  ${line}`)];
}

function formatBytes(count) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(Number(count), 1)) / 10), units.length - 1);
  return `${(Number(count) / 1024 ** power).toFixed(power === 0 ? 0 : 2)} ${units[power]}`;
}

const formatCount = count => String(Math.round(Number(count))).replace(/\B(?=(\d{3})+$)/g, ',');

/** Gives `value` a form of its own on the screen. `render` must escape what it takes from data. */
function displayedAs(value, render) {
  return Object.defineProperty(value, '_display', { value: render });
}

/** A result that is only text to look at. */
class Report {
  #text;
  constructor(lines) { this.#text = lines.join('\n'); }
  _display() { return this.#text; }
  toString() { return withoutColour(this.#text); }
  toBSON() { return { text: this.toString() }; }
}

Object.assign(exports, {
  Report,
  STANDARD_ERROR,
  STANDARD_OUTPUT,
  alignColumns,
  clip,
  displayedAs,
  escapeControls,
  formatBytes,
  formatCount,
  oneLine,
  pad,
  paint,
  plain,
  screenWidth,
  section,
  widthOf,
  withoutColour,
});
