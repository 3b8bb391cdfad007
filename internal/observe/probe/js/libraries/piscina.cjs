// Piscina 4 and 5, and Tinypool 1 and 2: the queue of the pool that was last used.
'use strict';

const { before } = require('../wrap.cjs');

/** @type {WeakRef<any> | undefined} */
let latest;
let peak = 0;

/** @param {any} pool */
function use(pool) {
  if (latest?.deref() !== pool) latest = new WeakRef(pool);
  peak = Math.max(peak, pool.queueSize);
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'Piscina or Tinypool',
  file: /[\\/](piscina[\\/]dist([\\/]src)?|tinypool[\\/]dist)[\\/]index\.js$/,
  modules: { tinypool: 'dist/index.js' },
  loaded: (exports) => before((exports.default ?? exports).prototype, 'run', use),
  state() {
    const pool = latest?.deref();
    if (!pool?.threads.length) return {};
    const { maxQueue } = pool.options;
    const running = pool.queueSize > 0 ? pool.threads.length : pool.threads.length - (pool.idleThreads ?? pool.threads.length);
    const queue = { running, limit: Number.isFinite(maxQueue) ? maxQueue : 0, peak, waiting: [0, 0, pool.queueSize, 0] };
    return { pool: queue };
  },
};
