// sequelize-pool 7 and 8: the pool of Sequelize.
'use strict';

const { followPools, overrule } = require('../pools.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const pools = {
  name: 'sequelize',
  size: (pool) => pool.maxSize,
  timeout: (pool) => pool.acquireTimeoutMillis,
  closed: (pool) => pool._draining,
  resize(pool, size) {
    overrule(pool, '_dispense', (serve, args) => {
      while (pool.available > 0 && pool.size > pool.maxSize) pool.destroy(pool._availableObjects[0].resource).catch(() => {});
      return serve.apply(pool, args);
    });
    // Version 7 has a field, and version 8 a getter.
    Object.defineProperty(pool, 'maxSize', { value: size, configurable: true });
    for (let calls = Math.min(pool.waiting, size); calls >= 0; calls--) pool._dispense();
  },
};

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'sequelize-pool',
  file: /[\\/]sequelize-pool[\\/]lib[\\/]Pool\.js$/,
  loaded: ({ Pool }) => followPools(Pool?.prototype, pools, 'acquire', ['release', 'destroy']),
};
