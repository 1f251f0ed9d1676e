// BSON's number types. Arithmetic on them gives numbers or is refused; it never joins strings.

const { BSONError } = require('errors.js');

/** Lets a class be called without `new`, as in `Long(5)`. */
function callable(type) {
  function construct(...parts) {
    return new type(...parts);
  }
  Object.defineProperty(construct, 'name', { value: type.name });
  Object.defineProperty(type.prototype, '_bsontype', { value: type.name, configurable: true });
  Object.defineProperty(type.prototype, 'constructor', { value: construct });
  construct.prototype = type.prototype;
  return Object.setPrototypeOf(construct, type);
}

class BoxedNumber {
  constructor(value) {
    this.value = value;
  }
  valueOf() {
    return this.value;
  }
  toString(radix) {
    return this.value.toString(radix);
  }
  toJSON() {
    return this.value;
  }
}

const Int32 = callable(class Int32 extends BoxedNumber {
  constructor(value = 0) {
    const whole = Math.trunc(Number(value));
    if (whole !== (whole | 0)) throw new BSONError(`${value} is not a 32-bit integer`);
    super(whole | 0);
  }
});

const Double = callable(class Double extends BoxedNumber {
  constructor(value = 0) {
    super(Number(value));
  }
});

/** The sum of two numbers up to this is exact. */
const LARGEST_AS_NUMBER = 2n ** 52n;

function toBigInt(value) {
  if (value instanceof Long) return value.toBigInt();
  if (typeof value !== 'string' && typeof value !== 'bigint') {
    if (Number.isSafeInteger(Number(value))) return BigInt(Number(value));
    throw new BSONError(`${value} is not an exact integer; give its digits as a string`);
  }
  if (typeof value === 'string' && !/^[-+]?\d+$/.test(value)) {
    throw new BSONError(`'${value}' is not an integer`);
  }
  return BigInt(value);
}

const Long = callable(class Long {
  /** Takes a number, digits or a BigInt, or else the low and the high 32 bits. */
  constructor(value = 0, high = undefined) {
    this.value = typeof high === 'number'
      ? BigInt(high | 0) << 32n | BigInt(value >>> 0)
      : toBigInt(typeof value === 'number' ? Math.trunc(value) : value);
    if (BigInt.asIntN(64, this.value) !== this.value) {
      throw new BSONError(`${this.value} does not fit in 64 bits`);
    }
  }

  static fromNumber = value => new Long(value);
  static fromInt = Long.fromNumber;
  static fromString = Long.fromNumber;
  static fromBigInt = Long.fromNumber;
  static fromBits = (low, high) => new Long(low, high);
  static isLong = value => value instanceof Long;
  static get MAX_VALUE() { return new Long(2n ** 63n - 1n); }
  static get MIN_VALUE() { return new Long(-(2n ** 63n)); }
  static get ZERO() { return new Long(0n); }

  get low() { return Number(BigInt.asIntN(32, this.value)); }
  get high() { return Number(this.value >> 32n); }

  toBigInt() { return this.value; }
  toNumber() { return Number(this.value); }
  toInt() { return this.low; }
  toString(radix) { return this.value.toString(radix); }

  /** A number where that is exact, and otherwise the digits. */
  toJSON() {
    return Number.isSafeInteger(this.toNumber()) ? this.toNumber() : this.toString();
  }

  /** A large value is a BigInt, which JavaScript refuses to mix with numbers and never rounds. */
  [Symbol.toPrimitive](hint) {
    if (hint === 'string') return this.toString();
    const isSmall = -LARGEST_AS_NUMBER <= this.value && this.value <= LARGEST_AS_NUMBER;
    return isSmall ? this.toNumber() : this.value;
  }

  add(other) { return new Long(this.value + toBigInt(other)); }
  subtract(other) { return new Long(this.value - toBigInt(other)); }
  multiply(other) { return new Long(this.value * toBigInt(other)); }
  divide(other) { return new Long(this.value / toBigInt(other)); }
  modulo(other) { return new Long(this.value % toBigInt(other)); }
  negate() { return new Long(-this.value); }

  compare(other) {
    const given = typeof other === 'number' && !Number.isNaN(other) ? other : toBigInt(other);
    return Number(this.value > given) - Number(this.value < given);
  }

  equals(other) { return this.compare(other) === 0; }
  lessThan(other) { return this.compare(other) < 0; }
  lessThanOrEqual(other) { return this.compare(other) <= 0; }
  greaterThan(other) { return this.compare(other) > 0; }
  greaterThanOrEqual(other) { return this.compare(other) >= 0; }
  isZero() { return this.value === 0n; }
  isNegative() { return this.value < 0n; }
});

/** Every decimal of up to this many digits survives a trip through a double. */
const DIGITS_OF_A_NUMBER = 15;

const Decimal128 = callable(class Decimal128 {
  constructor(value = '0') {
    this.text = native.spellDecimal(String(value));
    if (this.text === undefined) {
      throw new BSONError(`'${value}' is not a decimal of up to 34 digits`);
    }
  }

  static fromString = text => new Decimal128(text);

  toString() { return this.text; }
  toJSON() { return { $numberDecimal: this.text }; }

  [Symbol.toPrimitive](hint) {
    if (hint === 'string') return this.text;
    const digits = this.text.replace(/E.*|\D/g, '').replace(/^0+|0+$/g, '');
    if (digits.length > DIGITS_OF_A_NUMBER) {
      throw new BSONError(`a number cannot hold ${this.text}; compute in a pipeline, with $add`);
    }
    return Number(this.text);
  }
});

Object.assign(exports, { Decimal128, Double, Int32, Long, callable });
