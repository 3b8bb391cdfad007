// pg 8: its pool.
'use strict';

const { followPools, overrule } = require('../pools.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const pools = {
  name: 'pg',
  field: '_clients',
  size: (pool) => pool.options.max,
  timeout: (pool) => pool.options.connectionTimeoutMillis,
  closed: (pool) => pool.ending,
  resize(pool, size) {
    overrule(pool, '_pulseQueue', (reuse, args) => {
      while (pool.idleCount > 0 && pool.totalCount > pool.options.max) pool._remove(pool._idle[0].client);
      return reuse.apply(pool, args);
    });
    pool.options.max = size;
    for (let calls = Math.min(pool.waitingCount, size); calls >= 0; calls--) pool._pulseQueue();
  },
};

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'pg',
  file: /[\\/]pg-pool[\\/]index\.js$/,
  loaded: (Pool) => followPools(Pool.prototype, pools, 'connect', ['_release']),
};
