// mysql2 3: a Connection that is used in place of a pool.
'use strict';

const connections = require('../connections.cjs');
const { hook } = require('../guard.cjs');
const { before } = require('../wrap.cjs');

/** @type {import('../connections.cjs').Driver} */
const driver = {
  kind: { name: 'mysql_connection', most: 8, size: () => 1, closed: (connection) => connection._closing },
  send: 'start',
  isBusy: (connection) => Boolean(connection._command),
  socket: (connection) => connection.stream,
};

const finish = hook(connections.finish);

/**
 * @param {any} connection
 * @param {any[]} args of its addCommand
 */
function addCommand(connection, [command]) {
  if (connection.config.pipelining || !connections.enqueue(driver, connection, command)) return;
  command.once('end', () => finish(connection));
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: "mysql2's Connection",
  file: /[\\/]mysql2[\\/]lib[\\/](base[\\/])?connection\.js$/,
  loaded: ({ prototype }) => before(prototype, '_notifyError', connections.abandon) && before(prototype, 'addCommand', addCommand),
};
