// The part of Node's Buffer that scripts use with binary values and files.

const { BSONError } = require('errors.js');

const BASE64_DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';

/** Spells bytes with one of `digits` for each group of `width` bits. */
function spell(bytes, digits, width) {
  const spelt = new Uint8Array(Math.ceil(bytes.length * 8 / width));
  for (let index = 0; index < spelt.length; index++) {
    const bit = index * width;
    const window = bytes[bit >> 3] << 8 | bytes[(bit >> 3) + 1];
    spelt[index] = digits.charCodeAt(window >> 16 - width - (bit & 7) & digits.length - 1);
  }
  return native.decodeText(spelt);
}

function unspell(text, digits, width, encoding) {
  const bytes = new Uint8Array(Math.floor(text.length * width / 8));
  if (Math.ceil(bytes.length * 8 / width) !== text.length) {
    throw new BSONError(`the ${encoding} text ends in the middle of a byte`);
  }
  for (let index = 0; index < text.length; index++) {
    const value = digits.indexOf(text[index]);
    if (value < 0) throw new BSONError(`'${text[index]}' is not a ${encoding} digit`);
    const bit = index * width;
    const window = value << 16 - width - (bit & 7);
    bytes[bit >> 3] |= window >> 8;
    bytes[(bit >> 3) + 1] |= window;
  }
  return bytes;
}

const ENCODINGS = {
  utf8: { toText: native.decodeText, toBytes: native.encodeText },
  hex: {
    toText: bytes => spell(bytes, '0123456789abcdef', 4),
    toBytes: text => unspell(text.toLowerCase(), '0123456789abcdef', 4, 'hexadecimal'),
  },
  base64: {
    toText: bytes => spell(bytes, BASE64_DIGITS, 6).padEnd(Math.ceil(bytes.length / 3) * 4, '='),
    toBytes: text => unspell(text.replace(/\s|={1,2}\s*$/g, ''), BASE64_DIGITS, 6, 'base64'),
  },
};

function encodingCalled(name) {
  const encoding = ENCODINGS[name.toLowerCase().replace('-', '')];
  if (!encoding) throw new TypeError(`the encodings are utf8, hex and base64, not '${name}'`);
  return encoding;
}

exports.Buffer = class Buffer extends Uint8Array {
  static from(source, encoding = 'utf8') {
    const isText = typeof source === 'string';
    return new Buffer(isText ? encodingCalled(encoding).toBytes(source) : source);
  }

  static alloc(size, byte = 0) {
    return new Buffer(size).fill(byte);
  }

  toString(encoding = 'utf8') {
    return encodingCalled(encoding).toText(this);
  }
};
