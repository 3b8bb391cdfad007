// The wire protocol of MySQL and MariaDB, as mysql2 and mariadb write it.
'use strict';

const { describeSql, maxSql } = require('../sql.cjs');

const [query, prepare, execute] = [0x03, 0x16, 0x17];
const body = 5;
/** The server numbers a statement in its reply, so one that is new is the last to have been prepared. */
const latest = -1;

/** @param {Buffer | string} chunk */
function commandOf(chunk) {
  const isCommand = typeof chunk !== 'string' && chunk.length > body && chunk[3] === 0 && chunk.readUIntLE(0, 3) + 4 <= chunk.length;
  return isCommand ? chunk[4] : undefined;
}

/** @param {Buffer} chunk */
function statementOf(chunk) {
  const hasAttributes = chunk[body] !== 0 && chunk[body + 1] === 1; // those are values, and come first
  const from = chunk[body] === 0 ? body + 2 : body;
  return describeSql(hasAttributes ? '' : chunk.toString('utf8', from, Math.min(4 + chunk.readUIntLE(0, 3), maxSql)), 'mysql');
}

/** @type {import('../sockets.cjs').Protocol} */
module.exports = {
  prepares: (chunk) => commandOf(chunk) === prepare || commandOf(chunk) === execute,
  read(chunk, statements) {
    const command = commandOf(chunk);
    if (typeof chunk === 'string') return [];
    if (command === query) return [statementOf(chunk)];
    if (command === prepare) {
      const call = statementOf(chunk);
      statements.set(latest, call);
      return chunk.length > 4 + chunk.readUIntLE(0, 3) ? [call] : []; // mariadb runs it in the same write
    }
    if (command !== execute || chunk.length < body + 4) return [];
    const id = chunk.readInt32LE(body);
    const call = statements.get(id) ?? statements.get(latest) ?? describeSql('', 'mysql');
    statements.set(id, call);
    return [call];
  },
};
