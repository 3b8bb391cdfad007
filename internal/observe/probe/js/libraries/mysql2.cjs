// mysql2 3: its pool.
'use strict';

const { followPools, overrule } = require('../pools.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const pools = {
  name: 'mysql',
  field: '_allConnections',
  size: (pool) => pool.config.connectionLimit,
  closed: (pool) => pool._closed,
  resize(pool, size) {
    overrule(pool, 'releaseConnection', (reuse, args) => {
      const [connection] = args;
      const isSurplus = connection._pool && pool._allConnections.length > pool.config.connectionLimit;
      return isSurplus ? close(pool, connection) : reuse.apply(pool, args);
    });
    pool.config.connectionLimit = size;
    const { _allConnections: all, _freeConnections: free, _connectionQueue: waiting } = pool;
    while (free.length > 0 && all.length > size) close(pool, free.shift());
    while (waiting.length > 0 && all.length < size) pool.getConnection(waiting.shift());
  },
};

/**
 * mysql2 offers the place of a removed connection to the first in its queue, who would
 * find the pool full and go to the back. So the queue is hidden meanwhile.
 * @param {any} pool
 * @param {any} connection
 */
function close(pool, connection) {
  const waiting = pool._connectionQueue;
  pool._connectionQueue = [];
  connection._removeFromPool();
  pool._connectionQueue = waiting;
  connection._realEnd(() => {});
}

/**
 * Later releases have the pool's methods in a base class.
 * @param {any} prototype
 */
const withMethods = (prototype) => (prototype && !Object.hasOwn(prototype, 'getConnection') ? Object.getPrototypeOf(prototype) : prototype);

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'mysql2',
  file: /[\\/]mysql2[\\/]lib[\\/](base[\\/])?pool\.js$/,
  loaded: (Pool) => followPools(withMethods(Pool.prototype), pools, 'getConnection', ['releaseConnection', '_removeConnection']),
};
