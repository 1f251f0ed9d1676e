// As much of JavaScript's grammar as it takes to find where statements start and end.

const WORDS_BEFORE_AN_OPERAND = /(?:^|[^\w$.])(?:return|typeof|case|in|of|else|void|yield|throw)$/;
const REGEX = /\/(?:\[(?:\\.|[^\]\\\n])*\]|\\.|[^/\\\n[])+\/\w*/y;
const TOKEN = /\s+|\/\/.*|[\w$]+|'(?:\\.|[^'\\\n])*'?|"(?:\\.|[^"\\\n])*"?|[^]/y;
const OPENERS = new Map([[')', '('], [']', '['], ['}', '{']]);

/** Follows brackets, strings and comments through source that comes a line at a time. */
class Scanner {
  /** What is open: brackets, a template's backtick, `${` inside one, and `/*`. */
  #open = [];
  /** The last token that is neither blank nor a comment. */
  #previous = '';

  get isAtTopLevel() { return this.#open.length === 0; }

  /** Whether a new line could begin a statement, and does not have to go on with an expression. */
  get mayStartStatement() {
    return this.isAtTopLevel && !/^[-+*/%=&|^<>?:,.!~]$/.test(this.#previous);
  }

  /** Gives the line, with each top-level word changed to `rewrite(word, previousToken, rest)`. */
  scan(line, rewrite = word => word) {
    let result = '';
    for (let position = 0; position < line.length;) {
      const [previous, wasAtTopLevel] = [this.#previous, this.isAtTopLevel];
      const token = this.#takeToken(line, position);
      position += token.length;
      const isWord = wasAtTopLevel && /^[\w$]/.test(token);
      result += isWord ? rewrite(token, previous, line.slice(position)) : token;
    }
    return result;
  }

  #takeToken(line, position) {
    const at = pattern => {
      pattern.lastIndex = position;
      return pattern.exec(line)?.[0];
    };
    const inside = this.#open.at(-1);
    if (inside === '/*') {
      const token = at(/\*\/|[^*]+|\*/y);
      if (token === '*/') this.#open.pop();
      return token;
    }
    if (inside === '`') {
      const token = at(/`|\$\{|\\.?|[^`$\\]+|\$/y);
      if (token === '`') this.#open.pop();
      if (token === '${') this.#open.push(token);
      this.#previous = token === '${' ? '{' : '`';
      return token;
    }
    const expectsOperand =
      !/[\w$)\]}'"`]$/.test(this.#previous) || WORDS_BEFORE_AN_OPERAND.test(this.#previous);
    const token =
      at(/\/\*|\/\/.*|\+\+|--/y) ?? (expectsOperand ? at(REGEX) : undefined) ?? at(TOKEN);
    if (['(', '[', '{', '`', '/*'].includes(token)) this.#open.push(token);
    // No further line can mend a bracket that is closed by another kind, so it ends the statement.
    if (OPENERS.has(token) && !this.#open.pop()?.endsWith(OPENERS.get(token))) this.#open = [];
    if (!/^(\s|\/\/|\/\*)/.test(token)) this.#previous = token;
    return token;
  }
}

const DIRECTIVE =
  /^\s*(?:(use|show)\s+([^\s;(=.][^\s;]*)|(it|help|exit|quit|cls|use|show))\s*;?\s*(\/\/.*)?$/;

/** The call that a line such as `use films` stands for, or null. */
function directiveIn(line) {
  const [, verb, operand, lone] = DIRECTIVE.exec(line) ?? [];
  if (verb) return `${verb}(${JSON.stringify(operand.replace(/^(['"])(.*)\1$/, '$2'))});`;
  // A script may have a variable of its own called `it`.
  return lone ? `typeof ${lone} === 'function' ? ${lone}() : ${lone};` : null;
}

/**
 * JavaScript refuses to declare a `let` or a `const` again, even one whose initialiser failed,
 * which would make a name useless after one typing error.
 */
function declareLoosely(word, previous, rest) {
  if ((word === 'let' || word === 'const') && previous !== '.' && /^\s*[\w$[{]/.test(rest)) {
    return 'var';
  }
  const declaresClass = word === 'class' && ['', ';', '}'].includes(previous);
  const className = declaresClass && /^\s+([\w$]+)/.exec(rest);
  return className ? `var ${className[1]} = class` : word;
}

/** Turns the shell's own commands into JavaScript. Every line keeps its number. */
function translate(source, { redeclares }) {
  const scanner = new Scanner();
  return source.split('\n').map(line => {
    const directive = scanner.mayStartStatement ? directiveIn(line.trimEnd()) : null;
    return scanner.scan(directive ?? line, redeclares ? declareLoosely : undefined);
  }).join('\n');
}

const ENDS_TOO_SOON = /end of script|Unexpected EOF|at least a catch/;

/** Whether `source` is a statement or is wrong, so that no further line could complete it. */
function isFinished(source) {
  const error = native.syntaxError(translate(source, {}));
  return !error || !ENDS_TOO_SOON.test(error.message);
}

/** At a prompt, `{a: 1}` is a document and not a block. */
function asExpression(source) {
  const wrapped = `(${source}\n)`;
  return /^\s*\{/.test(source) && !native.syntaxError(wrapped) ? wrapped : source;
}

Object.assign(exports, { Scanner, asExpression, isFinished, translate });
