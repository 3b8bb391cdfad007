// Names a SQL statement, and takes its literals out. No value may leave the process, so
// wherever a server could read the text in another way, the rest of it is dropped.
'use strict';

const maxStatement = 1000;
const maxKnown = 1000;

const space = String.raw`\s+|--[^\n]*`;
const word = String.raw`[\p{L}_][\p{L}\p{N}_$]*`;
const number = String.raw`\.?\d(?:[eE][-+]|[\w.])*`;
/** Each has a group for what is skipped, for a literal, for a name, and for the start of anything that does not end. */
const tokens = {
  postgres: new RegExp(
    String.raw`(?<skipped>${space}|/\*(?:(?!/\*)[^])*?\*/)` +
      String.raw`|(?<literal>[eE]'(?:[^'\\]|\\[^]|'')*'|(?:[bBxXnN]|[uU]&)?'(?:[^'\\]|\\[^']|'')*'|\$(?<tag>(?:[\p{L}_][\p{L}\p{N}_]*)?)\$[^]*?\$\k<tag>\$|\$\d+|${number})` +
      String.raw`|(?<name>"(?:[^"]|"")*"|${word})|(?<open>['"$]|/\*)|[^]`,
    'guy',
  ),
  mysql: new RegExp(
    String.raw`(?<skipped>${space}|#[^\n]*|/\*[^]*?\*/)` +
      String.raw`|(?<literal>[bBxXnN]?'(?:[^'\\]|\\[^']|'')*'|"(?:[^"\\]|\\[^"]|"")*"|${number})` +
      String.raw`|(?<name>\x60(?:[^\x60]|\x60\x60)*\x60|${word})|(?<open>['"\x60]|/\*)|[^]`,
    'guy',
  ),
};

/** The word after which each kind of statement has its table. Any other kind may have values that are bare words. */
const beforeTable = new Map([['SELECT', 'FROM'], ['INSERT', 'INTO'], ['REPLACE', 'INTO'], ['MERGE', 'INTO'], ['UPDATE', 'UPDATE'], ['DELETE', 'FROM']]);

/** A query that locks its rows may wait for other transactions, unless it says otherwise. */
const locking = /\bFOR (?:NO KEY |KEY )?(UPDATE|SHARE)\b(?!.*\b(?:NOWAIT|SKIP LOCKED)\b)/i;

/** @typedef {{ text: string, isName: boolean, depth: number, spaced: boolean }} Token */

/**
 * @param {string} sql
 * @param {keyof tokens} dialect
 */
function tokenize(sql, dialect) {
  /** @type {Token[]} */
  const all = [];
  let depth = 0;
  let spaced = false;
  for (const match of sql.matchAll(tokens[dialect])) {
    const { skipped, literal, name, open } = match.groups ?? {};
    if (skipped) {
      spaced = true;
      continue;
    }
    const isValue = Boolean(literal || open) || /^(true|false)$/i.test(match[0]);
    const placeholder = open ? '? …' : '?';
    if (match[0] === ')') depth--;
    all.push({ text: isValue ? placeholder : match[0], isName: Boolean(name) && !isValue, depth, spaced });
    if (open) break;
    if (match[0] === '(') depth++;
    spaced = false;
  }
  return all;
}

/**
 * The table of a statement, without its schema. Failing one, it is the function that is called.
 * @param {Token[]} all from its verb on
 * @param {string} keyword
 */
function targetOf(all, keyword) {
  const places = all.flatMap(({ text }, i) => (text.toUpperCase() === keyword && all[i + 1]?.isName ? [i + 1] : []));
  let at = places.find((i) => all[i].depth === all[0].depth) ?? places[0] ?? all.findIndex(({ isName }, i) => i > 0 && isName && all[i + 1]?.text === '(' && !all[i + 1].spaced);
  if (at < 0) return '';
  while (all[at + 1]?.text === '.' && all[at + 2]?.isName) at += 2;
  return all[at].text.replace(/^["`]|["`]$/g, '');
}

/**
 * @param {string} sql
 * @param {keyof tokens} dialect
 * @returns {import('./calls.cjs').Call}
 */
function parse(sql, dialect) {
  const all = tokenize(sql, dialect);
  const first = all.find(({ isName }) => isName);
  const isVerb = (/** @type {Token} */ { text, depth }) => depth === first?.depth && beforeTable.has(text.toUpperCase());
  const main = (first?.text.toUpperCase() === 'WITH' ? all.find(isVerb) : undefined) ?? first;
  const verb = main && /^[a-z]{2,12}$/i.test(main.text) ? main.text.toUpperCase() : 'SQL';
  const keyword = beforeTable.get(verb);
  if (!main || !keyword) return { name: verb, protocol: 'sql', shape: '', statement: verb };
  // Lists of any length are one statement.
  const shape = all.map(({ text, spaced }) => (spaced ? ` ${text}` : text)).join('').trim()
    .replace(/\?(?: ?, ?\?)+/g, '?').replace(/\(\?\)(?: ?, ?\(\?\))+/g, '(?)');
  const lock = verb === 'SELECT' ? locking.exec(shape)?.[1] : undefined;
  const name = `${verb} ${targetOf(all.slice(all.indexOf(main)), keyword)}`.trim() + (lock ? ` FOR ${lock.toUpperCase()}` : '');
  return { name, protocol: 'sql', shape, statement: shape.slice(0, maxStatement) };
}

/** @type {Map<string, import('./calls.cjs').Call>} */
const known = new Map();
/** Statements with their values written in are all different, and must not grow the heap that is measured. */
const maxKnownLength = 1 << 20;
let knownLength = 0;

/**
 * @param {string} sql
 * @param {keyof tokens} dialect
 */
function describeSql(sql, dialect) {
  let call = known.get(sql);
  if (!call) {
    knownLength += sql.length;
    if (known.size === maxKnown || knownLength > maxKnownLength) {
      known.clear();
      knownLength = sql.length;
    }
    call = parse(sql, dialect);
    known.set(sql, call);
  }
  return call;
}

/** The most of a statement's bytes that are read. */
const maxSql = 1 << 15;

module.exports = { describeSql, maxSql };
