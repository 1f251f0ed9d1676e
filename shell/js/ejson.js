// Extended JSON, with the interface of JSON.

const { refuse } = require('errors.js');
const { escapeControls } = require('text.js');

/** Works on the text, because JSON.parse would round large integers and reorder numeric names. */
function indent(json, space) {
  const step = typeof space === 'number' ? ' '.repeat(space) : space;
  let depth = 0;
  const newLine = change => `\n${step.repeat(depth += change)}`;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]/g, token => {
    if (token.length > 1) return token;
    if (token === ':') return ': ';
    if (token === ',') return token + newLine(0);
    return '{['.includes(token) ? token + newLine(1) : newLine(-1) + token;
  });
}

const isOptions = value => typeof value === 'object' && value !== null && !Array.isArray(value);

/** The options, `{relaxed: false}` for the canonical form, may come in any place after `value`. */
function stringify(value, ...rest) {
  const { relaxed = true } = rest.find(isOptions) ?? {};
  const [replacer, space] = rest.map(argument => isOptions(argument) ? undefined : argument);
  let json = native.toJson(value?._cursorDocuments?.() ?? value, relaxed);
  if (replacer) json = JSON.stringify(JSON.parse(json), replacer);
  json = escapeControls(json, code => `\\u${code.toString(16).padStart(4, '0')}`);
  return space ? indent(json, space) : json;
}

function parse(text) {
  const { value, ...extra } = native.fromJson(`{"value":${text}}`);
  if (Object.keys(extra).length > 0) refuse('the text goes on after its JSON value');
  return value;
}

exports.EJSON = {
  stringify,
  parse,
  serialize: (value, options = {}) => JSON.parse(stringify(value, options)),
  deserialize: value => parse(JSON.stringify(value)),
};
