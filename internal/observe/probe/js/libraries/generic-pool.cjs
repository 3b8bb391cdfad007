// generic-pool 3.
'use strict';

const { followPools, overrule } = require('../pools.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const pools = {
  name: 'generic_pool',
  field: '_waitingClientsQueue',
  size: (pool) => pool.max,
  timeout: (pool) => pool._config.acquireTimeoutMillis,
  closed: (pool) => pool._draining,
  resize(pool, size) {
    overrule(pool, '_dispense', (serve, args) => {
      while (pool.available > 0 && pool.size > pool.max) pool._destroy(pool._availableObjects.shift());
      return serve.apply(pool, args);
    });
    pool._config.max = size;
    pool._config.min = Math.min(pool._config.min, size);
    pool._dispense();
  },
};

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'generic-pool',
  file: /[\\/]generic-pool[\\/]lib[\\/]Pool\.js$/,
  loaded: (Pool) => followPools(Pool.prototype, pools, 'acquire', ['release', 'destroy']),
};
