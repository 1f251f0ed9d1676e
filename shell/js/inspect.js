// Values as text, laid out as MongoDB's shell does it.

const { fieldNames } = require('marshal.js');
const { Binary } = require('types.js');
const { escapeControls, oneLine, pad, plain, widthOf, withoutColour } = require('text.js');

const LINE_WIDTH = 80;
/** A container shares its line with at most this many levels inside it. */
const LEVELS_ON_A_LINE = 3;
const MOST_COLUMNS = 12;

const SHORT_ESCAPES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r' };

function quote(text) {
  const mark = [`'`, '"', '`'].find(candidate =>
    !text.includes(candidate) && (candidate !== '`' || !text.includes('${'))) ?? `'`;
  const escaped = text.replace(/[\\'\b\t\n\f\r]/g, character =>
    SHORT_ESCAPES[character] ?? (character === '\\' || character === mark ? '\\' : '') + character);
  return mark + escapeControls(escaped) + mark;
}

const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Each gives the arguments of the call that makes the value, and a name if not its class's. */
const CONSTRUCTIONS = {
  BSONRegExp: regex => ({ parts: [regex.pattern, regex.options] }),
  BSONSymbol: symbol => ({ parts: [symbol.value] }),
  BSONValue: value => ({ name: 'EJSON.parse', parts: [native.toJson(value, false)] }),
  Binary: binary => {
    if (binary.isUUID()) return { name: 'UUID', parts: [binary.toString()] };
    if (binary.sub_type === Binary.SUBTYPE_MD5) return { name: 'MD5', parts: [binary.hex()] };
    return { name: 'Binary.createFromBase64', parts: [binary.base64(), binary.sub_type] };
  },
  Code: ({ code, scope }) => ({ parts: scope ? [code, scope] : [code] }),
  DBRef: ({ $ref, $id, $db, ...fields }) => {
    if (Object.keys(fields).length > 0) return { parts: [$ref, $id, $db, fields] };
    return { parts: $db ? [$ref, $id, $db] : [$ref, $id] };
  },
  Decimal128: number => ({ parts: [number.text] }),
  Double: number => ({ parts: [number.value] }),
  Int32: number => ({ parts: [number.value] }),
  Long: number => ({ parts: [number.toString()] }),
  MaxKey: () => ({ parts: [] }),
  MinKey: () => ({ parts: [] }),
  ObjectId: id => ({ parts: [id.hex] }),
  Timestamp: ({ t, i }) => ({ parts: [{ t, i }] }),
};

/** Packs many short items into rows, aiming at a block that looks square. */
function packIntoRows(items, indentation, areNumbers) {
  const widths = items.map(item => widthOf(item) + 2);
  const total = widths.reduce((sum, width) => sum + width);
  const widest = widths.reduce((most, width) => Math.max(most, width));
  if (widest * 3 + indentation >= LINE_WIDTH || (total / widest <= 5 && widest > 8)) return items;

  // A character is two and a half times as high as it is wide.
  const cell = Math.max(widest - 3 - Math.sqrt(widest - total / items.length), 1);
  const columns = Math.min(Math.round(Math.sqrt(2.5 * cell * items.length) / cell),
    Math.floor((LINE_WIDTH - indentation) / widest), MOST_COLUMNS);
  if (columns <= 1) return items;

  const columnWidths = new Array(columns).fill(0);
  widths.forEach((width, index) => {
    columnWidths[index % columns] = Math.max(columnWidths[index % columns], width);
  });
  const rows = [];
  for (let start = 0; start < items.length; start += columns) {
    const cells = items.slice(start, start + columns).map((item, column) =>
      pad(`${item}, `, columnWidths[column], areNumbers));
    rows.push(cells.join('').trimEnd().slice(0, -1));
  }
  return rows;
}

class Inspector {
  #ancestors = [];
  /** The level of the container that was opened last. */
  #latestLevel = 0;

  constructor({ depth = 6, items = 100, compact = true, paint = plain, indentation = 0 }) {
    Object.assign(this, { depth, items, compact, paint, indentation });
  }

  format(value) {
    const { paint } = this;
    switch (typeof value) {
      case 'string': return this.#string(value);
      case 'number': return paint(Object.is(value, -0) ? '-0' : String(value), 'yellow');
      case 'bigint': return paint(`${value}n`, 'yellow');
      case 'boolean': return paint(String(value), 'yellow');
      case 'undefined': return paint('undefined', 'grey');
      case 'symbol': return paint(oneLine(value.toString()), 'green');
      case 'function': return paint(this.#function(value), 'cyan');
      default: return value === null ? paint('null', 'bold') : this.#object(value);
    }
  }

  #string(text) {
    const isLong = text.length > 16 && text.length > LINE_WIDTH - this.indentation - 4;
    return (isLong ? text.split(/(?<=\n)/) : [text])
      .map(line => this.paint(quote(line), 'green'))
      .join(` +\n${' '.repeat(this.indentation + 2)}`);
  }

  #function(code) {
    const name = oneLine(code.name);
    if (String(code).startsWith('class')) return `[class ${name || '(anonymous)'}]`;
    return name ? `[Function: ${name}]` : '[Function (anonymous)]';
  }

  #object(value) {
    const prototype = Object.getPrototypeOf(value);
    const construction = CONSTRUCTIONS[prototype?._bsontype]?.(value);
    if (construction) {
      const parts = construction.parts.map(part => new Inspector(this).format(part));
      return `${construction.name ?? value._bsontype}(${parts.join(', ')})`;
    }
    if (value instanceof Date) {
      const isValid = !Number.isNaN(value.getTime());
      return isValid ? `ISODate('${value.toISOString()}')` : 'Invalid Date';
    }
    if (value instanceof RegExp) return this.paint(oneLine(value), 'red');
    if (value instanceof Error) return `[${escapeControls(String(value))}]`;
    if (prototype?._label) return oneLine(value._label());
    if (this.#ancestors.includes(value)) return this.paint('[Circular]', 'cyan');
    return this.#container(value, oneLine(prototype?.constructor?.name ?? 'Object'));
  }

  #container(value, className) {
    const level = this.#ancestors.length;
    const isList = Array.isArray(value) || ArrayBuffer.isView(value);
    const hasSize = value instanceof Map || value instanceof Set;
    const size = isList ? value.length : hasSize ? value.size : null;
    const isPlain = className === 'Object' || className === 'Array';
    const prefix = isPlain ? '' : `${className}${size === null ? '' : `(${size})`} `;
    const [opening, closing] = isList ? [`${prefix}[`, ']'] : [`${prefix}{`, '}'];
    if ((size ?? Object.keys(value).length) === 0) return opening + closing;
    if (level > this.depth) return this.paint(`[${className}]`, 'cyan');

    this.#ancestors.push(value);
    this.#latestLevel = level;
    this.indentation += 2;
    let lines = size === null ? this.#fields(value) : this.#items(value);
    this.indentation -= 2;
    this.#ancestors.pop();

    const count = lines.length;
    const omitted = size - count;
    if (isList && this.compact && count > 6) {
      const areNumbers = lines.every((_, index) => /^(number|bigint)$/.test(typeof value[index]));
      lines = packIntoRows(lines, this.indentation, areNumbers);
    }
    const mayShareLine = lines.length === count && this.#latestLevel - level < LEVELS_ON_A_LINE;
    if (omitted > 0) lines.push(`... ${plural(omitted, 'more item')}`);
    if (this.compact && mayShareLine && this.#fitOneLine(lines, opening)) {
      return `${opening} ${lines.join(', ')} ${closing}`;
    }
    const margin = `\n${' '.repeat(this.indentation)}`;
    return `${opening}${margin}  ${lines.join(`,${margin}  `)}${margin}${closing}`;
  }

  #fitOneLine(lines, opening) {
    let width = this.indentation + opening.length + 10;
    return lines.every(line =>
      (width += withoutColour(line).length + 2) <= LINE_WIDTH && !line.includes('\n'));
  }

  #fields(object) {
    return fieldNames(object).map(name => {
      const key = /^[A-Za-z_]\w*$/.test(name) ? name : this.paint(quote(name), 'green');
      return `${key}: ${this.format(object[name])}`;
    });
  }

  #items(collection) {
    const lines = [];
    for (const item of collection) {
      if (lines.length >= this.items) break;
      lines.push(collection instanceof Map
        ? `${this.format(item[0])} => ${this.format(item[1])}`
        : this.format(item));
    }
    return lines;
  }
}

/**
 * The options are `depth` and `items`, beyond which it cuts; `compact: false` for one item to a
 * line; `paint`, which colours; and the `indentation` of the line on which the value starts.
 */
exports.inspect = (value, options = {}) => new Inspector(options).format(value);
