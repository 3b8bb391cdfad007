// tarn 3: the pool of knex.
'use strict';

const { followPools, overrule } = require('../pools.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const pools = {
  name: 'knex',
  field: 'pendingAcquires',
  size: (pool) => pool.max,
  timeout: (pool) => pool.acquireTimeoutMillis,
  closed: (pool) => pool.destroyed,
  resize(pool, size) {
    overrule(pool, '_tryAcquireOrCreate', (reuse, args) => {
      while (pool.numFree() > 0 && pool.numUsed() + pool.numFree() > pool.max) {
        const free = pool.free.shift();
        free.settle?.();
        pool._destroy(free.resource);
      }
      return reuse.apply(pool, args);
    });
    pool.max = size;
    for (let calls = Math.min(pool.numPendingAcquires(), size); calls >= 0; calls--) pool._tryAcquireOrCreate();
  },
};

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'tarn',
  file: /[\\/]tarn[\\/](lib|dist)[\\/]Pool\.js$/,
  loaded: ({ Pool }) => followPools(Pool?.prototype, pools, 'acquire', ['release']),
};
