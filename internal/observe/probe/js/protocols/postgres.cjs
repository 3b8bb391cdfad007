// PostgreSQL's wire protocol, version 3, as pg and postgres.js write it.
'use strict';

const { describeSql, maxSql } = require('../sql.cjs');

const [query, parse, bind] = Buffer.from('QPB');
const headerBytes = 5;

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
    if (typeof chunk === 'string') return undefined;
    for (let at = 0; at + headerBytes < chunk.length; ) {
      const [kind, body, end] = [chunk[at], at + headerBytes, at + 1 + chunk.readUInt32BE(at + 1)];
      if (kind < 0x41 || kind > 0x5a || end < body || end > chunk.length) break;
      if (kind === query) return describeSql(textAt(chunk, body).text, 'postgres');
      if (kind === bind) return statements.get(textAt(chunk, textAt(chunk, body).next).text) ?? describeSql('', 'postgres');
      if (kind === parse) {
        const name = textAt(chunk, body);
        statements.set(name.text, describeSql(textAt(chunk, name.next).text, 'postgres'));
      }
      at = end;
    }
    return undefined;
  },
};
