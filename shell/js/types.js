// The BSON types that are neither numbers nor built into JavaScript.

const { BSONError } = require('errors.js');
const { callable } = require('numbers.js');

const bytes = () => require('bytes.js');

const ObjectId = callable(class ObjectId {
  /** Takes nothing, 24 hexadecimal digits, another id, or seconds since 1970. */
  constructor(value) {
    if (value === undefined || value === null) {
      this.hex = native.newObjectId();
    } else if (typeof value === 'number') {
      this.hex = ObjectId.createFromTime(value).hex.slice(0, 8) + native.newObjectId().slice(8);
    } else if (ObjectId.isValid(value)) {
      this.hex = String(value).toLowerCase();
    } else {
      throw new BSONError(`an ObjectId is 24 hexadecimal digits, not '${value}'`);
    }
  }

  static isValid = value => /^[0-9a-f]{24}$/i.test(String(value));
  static createFromHexString = digits => new ObjectId(digits);
  static createFromTime = seconds =>
    new ObjectId((seconds >>> 0).toString(16).padStart(8, '0').padEnd(24, '0'));

  get str() { return this.hex; }
  toString() { return this.hex; }
  toHexString() { return this.hex; }
  toJSON() { return this.hex; }
  equals(other) { return this.hex === String(other).toLowerCase(); }
  getTimestamp() { return new Date(parseInt(this.hex.slice(0, 8), 16) * 1000); }
});

const Binary = callable(class Binary {
  static SUBTYPE_UUID = 4;
  static SUBTYPE_MD5 = 5;

  constructor(buffer = [], subtype = 0) {
    if (typeof buffer !== 'object' || subtype !== (subtype & 0xFF)) {
      throw new BSONError('Binary takes bytes, and a subtype from 0 to 255');
    }
    this.buffer = bytes().Buffer.from(buffer);
    this.sub_type = subtype;
  }

  static createFromBase64 = (text, subtype) =>
    new Binary(bytes().Buffer.from(text, 'base64'), subtype);
  static createFromHexString = (text, subtype) =>
    new Binary(bytes().Buffer.from(text, 'hex'), subtype);

  length() { return this.buffer.length; }
  subtype() { return this.sub_type; }
  base64() { return this.toString('base64'); }
  hex() { return this.toString('hex'); }
  toHexString() { return this.hex(); }
  toJSON() { return this.isUUID() ? this.toString() : this.base64(); }
  equals(other) { return other instanceof Binary && this.hex() === other.hex(); }
  isUUID() { return this.sub_type === Binary.SUBTYPE_UUID && this.length() === 16; }

  toString(encoding) {
    if (encoding !== undefined || !this.isUUID()) return this.buffer.toString(encoding);
    return this.hex().replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
});

function UUID(text) {
  if (text === undefined) return new Binary(native.newUuid(), Binary.SUBTYPE_UUID);
  const id = Binary.createFromHexString(String(text).replaceAll('-', ''), Binary.SUBTYPE_UUID);
  if (!id.isUUID()) throw new BSONError(`a UUID is 32 hexadecimal digits, not '${text}'`);
  return id;
}

const Timestamp = callable(class Timestamp {
  /** Takes seconds and an increment, or `{t, i}`. */
  constructor(t = 0, i = 0) {
    ({ t: this.t, i: this.i } = typeof t === 'object' ? t : { t, i });
    if (this.t !== this.t >>> 0 || this.i !== this.i >>> 0) {
      throw new BSONError('a Timestamp is two whole numbers from 0 to 4294967295');
    }
  }

  toBigInt() { return BigInt(this.t) << 32n | BigInt(this.i); }
  getHighBits() { return this.t; }
  getLowBits() { return this.i; }
  toString() { return String(this.toBigInt()); }
  toJSON() { return { $timestamp: this.toString() }; }
});

const BSONRegExp = callable(class BSONRegExp {
  constructor(pattern, options = '') {
    this.pattern = String(pattern);
    this.options = [...options].sort().join('');
  }
});

const Code = callable(class Code {
  constructor(code = '', scope = null) {
    this.code = String(code);
    this.scope = scope;
  }
});

const BSONSymbol = callable(class BSONSymbol {
  constructor(value) {
    this.value = String(value);
  }
  toString() { return this.value; }
  toJSON() { return this.value; }
});

/** An ordinary document with a conventional shape. */
const DBRef = callable(class DBRef {
  constructor(collection, id, database, fields) {
    Object.assign(this, { $ref: collection, $id: id }, database ? { $db: database } : {}, fields);
  }
  get collection() { return this.$ref; }
  get oid() { return this.$id; }
  get db() { return this.$db; }
});

const MinKey = callable(class MinKey {});
const MaxKey = callable(class MaxKey {});

/** What JavaScript has no form for, kept so that it can be written back: a date beyond its range,
 * and the deprecated undefined and DBPointer. */
const BSONValue = callable(class BSONValue {
  constructor(...parts) {
    this.parts = parts;
  }
});

const DAY = /(\d{4})-?(\d\d)-?(\d\d)/.source;
const TIME = /(\d\d)(?::?(\d\d)(?::?(\d\d)(\.\d+)?)?)?/.source;
const ZONE = /(Z|[-+]\d\d(?::?\d\d)?)/.source;
const ISO_DATE = new RegExp(`^${DAY}(?:[T ]${TIME}${ZONE}?)?$`);

/** Unlike `Date`, it takes a time without an offset for UTC, and refuses what is no date. */
function ISODate(text) {
  if (typeof text !== 'string') return text === undefined ? new Date() : new Date(text);
  const [, year, month, day, hour = '00', minute = '00', second = '00', fraction = '', zone = 'Z'] =
    ISO_DATE.exec(text) ?? [];
  const offset = zone === 'Z' ? zone : `${zone.slice(0, 3)}:${zone[3] ? zone.slice(-2) : '00'}`;
  const date = new Date(`${year}-${month}-${day}T${hour}:${minute}:${second}${fraction}${offset}`);
  const dayExists = new Date(`${year}-${month}-${day}`).getUTCDate() === Number(day);
  if (Number.isNaN(date.getTime()) || !dayExists) {
    throw new BSONError(`'${text}' is not a date such as 2024-12-31 or 2024-12-31T23:59:00Z`);
  }
  return date;
}

Object.assign(exports, {
  BSONRegExp,
  BSONSymbol,
  BSONValue,
  Binary,
  Code,
  DBRef,
  ISODate,
  MaxKey,
  MinKey,
  ObjectId,
  Timestamp,
  UUID,
});
