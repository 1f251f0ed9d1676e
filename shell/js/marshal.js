// The half of the conversion to and from BSON that knows the classes. `converter.h` has the other.

const { BSONError } = require('errors.js');
const { Decimal128, Double, Int32, Long } = require('numbers.js');
const types = require('types.js');

const Type = {
  double: 1, document: 3, array: 4, binary: 5, objectId: 7, date: 9, regex: 11, code: 13,
  symbol: 14, codeWithScope: 15, int32: 16, timestamp: 17, int64: 18, decimal: 19, maxKey: 127,
  minKey: 255,
};

/**
 * What a JavaScript object forgets about a stored document: which whole numbers were doubles, and
 * where the fields with numeric names stood. An enumerable symbol is invisible to `Object.keys` and
 * to JSON, and yet follows a copy made with `{...document}`.
 */
const LAYOUT = Symbol('layout');

function rememberLayout(container, doubles, order) {
  container[LAYOUT] = { doubles: new Set(doubles), order };
}

/** The stored order, and then the fields that have been added. */
function fieldNames(document) {
  const names = Object.keys(document);
  const order = document[LAYOUT]?.order;
  if (order === undefined) return names;
  return [...new Set([...order.filter(name => Object.hasOwn(document, name)), ...names])];
}

function typed(value, name, doubles) {
  return typeof value === 'number' && doubles.has(String(name)) ? new Double(value) : value;
}

/** Names and values by turns. */
function pairsOf(document) {
  const doubles = document[LAYOUT]?.doubles;
  const pairs = [];
  for (const name of fieldNames(document)) {
    pairs.push(name, doubles ? typed(document[name], name, doubles) : document[name]);
  }
  return pairs;
}

function itemsOf(array) {
  const doubles = array[LAYOUT]?.doubles;
  return doubles ? array.map((item, index) => typed(item, index, doubles)) : array;
}

function millisecondsOf(date) {
  if (Number.isNaN(date.getTime())) throw new BSONError('an invalid Date cannot be stored');
  return date.getTime();
}

/** How to take apart an instance of each class, by its prototype. */
const DISASSEMBLERS = new Map([
  [Array, array => [Type.array, itemsOf(array)]],
  [BigInt, number => [Type.int64, new Long(number).value]],
  [Date, date => [Type.date, millisecondsOf(date)]],
  [Decimal128, number => [Type.decimal, number.text]],
  [Double, number => [Type.double, number.value]],
  [Int32, number => [Type.int32, number.value]],
  [Long, number => [Type.int64, number.value]],
  [Map, map => [Type.document, [...map].flat()]],
  [RegExp, regex => [Type.regex, regex.source, regex.flags.replace(/[^ims]/g, '')]],
  [Set, set => [Type.array, [...set]]],
  [Uint8Array, bytes => [Type.binary, bytes, 0]],
  [types.BSONRegExp, regex => [Type.regex, regex.pattern, regex.options]],
  [types.BSONSymbol, symbol => [Type.symbol, symbol.value]],
  [types.BSONValue, value => value.parts],
  [types.Binary, binary => [Type.binary, binary.buffer, binary.sub_type]],
  [types.Code, ({ code, scope }) =>
    scope ? [Type.codeWithScope, code, pairsOf(scope)] : [Type.code, code]],
  [types.MaxKey, () => [Type.maxKey]],
  [types.MinKey, () => [Type.minKey]],
  [types.ObjectId, id => [Type.objectId, id.hex]],
  [types.Timestamp, timestamp => [Type.timestamp, BigInt.asIntN(64, timestamp.toBigInt())]],
  [Function, code =>
    code === types.MinKey || code === types.MaxKey ? takeApart(code()) : [Type.code, String(code)]],
  // Most of these have no fields, and as a filter `{}` would select every document.
  ...[Symbol, Promise, String, Number, Boolean, Error, ArrayBuffer, DataView, WeakMap, WeakSet]
    .map(type => [type, () => {
      throw new BSONError(`a ${type.name} cannot stand for a document, or be stored in one`);
    }]),
].map(([type, disassemble]) => [type.prototype, disassemble]));

/** Gives the BSON type of an object, and the one or two parts that make up its value. */
function takeApart(value) {
  let prototype = Object.getPrototypeOf(value);
  while (prototype !== Object.prototype && prototype !== null) {
    const disassemble = DISASSEMBLERS.get(prototype);
    if (disassemble) return disassemble(value);
    prototype = Object.getPrototypeOf(prototype);
  }
  return typeof value.toBSON === 'function'
    ? takeApart(value.toBSON())
    : [Type.document, pairsOf(value)];
}

/** A RegExp only where that would be stored as the same pattern and options. */
function assembleRegex(pattern, options) {
  try {
    const regex = new RegExp(pattern, options);
    const [, source, flags] = takeApart(regex);
    if (source === pattern && flags === options) return regex;
  } catch {
    // PCRE has syntax and options that JavaScript lacks.
  }
  return new types.BSONRegExp(pattern, options);
}

function assembleDate(digits) {
  const date = new Date(Number(digits));
  return Number.isNaN(date.getTime()) ? new types.BSONValue(Type.date, digits) : date;
}

const ASSEMBLERS = {
  [Type.binary]: (bytes, subtype) => new types.Binary(bytes, subtype),
  [Type.code]: code => new types.Code(code),
  [Type.codeWithScope]: (code, scope) => new types.Code(code, scope),
  [Type.date]: assembleDate,
  [Type.decimal]: text => new Decimal128(text),
  [Type.document]: document => typeof document.$ref === 'string' && '$id' in document
    ? Object.setPrototypeOf(document, types.DBRef.prototype)
    : document,
  [Type.int64]: digits => new Long(BigInt(digits)),
  [Type.maxKey]: types.MaxKey,
  [Type.minKey]: types.MinKey,
  [Type.objectId]: hex => new types.ObjectId(hex),
  [Type.regex]: assembleRegex,
  [Type.symbol]: text => new types.BSONSymbol(text),
  [Type.timestamp]: digits => {
    const { high, low } = new Long(digits);
    return new types.Timestamp(high >>> 0, low >>> 0);
  },
};

function assemble(type, first, second) {
  return ASSEMBLERS[type]?.(first, second) ?? new types.BSONValue(type, first, second);
}

Object.assign(exports, { assemble, fieldNames, rememberLayout, takeApart });
