// PostgreSQL's wire protocol, version 3, as pg and postgres.js write it.
'use strict';

const { describeSql, maxSql } = require('../sql.cjs');

const [query, parse, bind] = Buffer.from('QPB');
const headerBytes = 5;
/** postgres.js sends all the queries that a connection has been given in one write. */
const maxCalls = 1000;

/**
 * @param {Buffer} chunk
 * @param {number} from
 */
function textAt(chunk, from) {
  const nul = chunk.indexOf(0, from);
  const end = nul < 0 ? chunk.length : nul;
  return { text: chunk.toString('utf8', from, Math.min(end, from + maxSql)), next: end + 1 };
}

/** @type {import('../sockets.cjs').Protocol} */
module.exports = {
  prepares: (chunk) => typeof chunk !== 'string' && chunk[0] === parse && chunk[headerBytes] !== 0,
  read(chunk, statements) {
    /** @type {import('../calls.cjs').Call[]} */
    const calls = [];
    if (typeof chunk === 'string') return calls;
    for (let at = 0; at + headerBytes < chunk.length && calls.length < maxCalls; ) {
      const [kind, body, end] = [chunk[at], at + headerBytes, at + 1 + chunk.readUInt32BE(at + 1)];
      if (kind < 0x41 || kind > 0x5a || end < body || end > chunk.length) break;
      if (kind === query) {
        calls.push(describeSql(textAt(chunk, body).text, 'postgres'));
      } else if (kind === bind) {
        calls.push(statements.get(textAt(chunk, textAt(chunk, body).next).text) ?? describeSql('', 'postgres'));
      } else if (kind === parse) {
        const name = textAt(chunk, body);
        statements.set(name.text, describeSql(textAt(chunk, name.next).text, 'postgres'));
      }
      at = end;
    }
    return calls;
  },
};
