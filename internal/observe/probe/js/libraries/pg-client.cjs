// pg 8: a Client that is used in place of a pool.
'use strict';

const connections = require('../connections.cjs');
const { before } = require('../wrap.cjs');

/** @type {import('../connections.cjs').Driver} */
const driver = {
  kind: { name: 'pg_client', most: 8, size: () => 1, closed: (client) => client._ended },
  send: 'submit',
  isBusy: (client) => !client.readyForQuery,
  socket: (client) => client.connection.stream,
};

/**
 * A client looks at its queue when that has grown, and when it is free again.
 * @param {any} client
 */
function lookAtQueue(client) {
  const newest = (client._queryQueue ?? client.queryQueue).at(-1); // it has had the first name since 8.17
  if (client.readyForQuery) connections.finish(client);
  if (newest && !client.pipeline) connections.enqueue(driver, client, newest);
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: "pg's Client",
  file: /[\\/]pg[\\/]lib[\\/]client\.js$/,
  loaded: ({ prototype }) => before(prototype, '_errorAllQueries', connections.abandon) && before(prototype, '_pulseQueryQueue', lookAtQueue),
};
