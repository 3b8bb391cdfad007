// mongodb 6 to 8: the pool of each server.
'use strict';

const { followPools, overrule } = require('../pools.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const pools = {
  name: 'mongodb',
  size: (pool) => pool.options.maxPoolSize,
  timeout: (pool) => pool.options.waitQueueTimeoutMS,
  closed: (pool) => pool.closed,
  resize(pool, size) {
    overrule(pool, 'processWaitQueue', (serve, args) => {
      while (pool.availableConnectionCount > 0 && pool.totalConnectionCount > pool.options.maxPoolSize) pool.destroyConnection(pool.connections.pop(), 'idle');
      return serve.apply(pool, args);
    });
    pool.options = Object.freeze({ ...pool.options, maxPoolSize: size, minPoolSize: Math.min(pool.options.minPoolSize, size) });
    pool.processWaitQueue();
  },
};

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'mongodb',
  file: /[\\/]lib[\\/]cmap[\\/]connection_pool\.js$/,
  loaded: ({ ConnectionPool }) => followPools(ConnectionPool?.prototype, pools, 'checkOut', ['checkIn']),
};
