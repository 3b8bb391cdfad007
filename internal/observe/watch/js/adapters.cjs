// What the probe knows of each library of connection pools. None of them offers to
// resize a pool, so that goes by their sources.
'use strict';

const Module = require('node:module');

/**
 * @typedef {object} Adapter
 * @property {string} library names its pools
 * @property {RegExp} file the module that defines them
 * @property {(exports: any) => any} poolClass
 * @property {string} acquire a method that takes a callback, or returns a promise or an object with one
 * @property {string[]} release methods that take a connection back
 * @property {(pool: any) => unknown} size the most connections, or 0 for no limit
 * @property {(pool: any) => unknown} timeoutMs the longest wait for one, or 0 for no limit
 * @property {string} field one that the constructor assigns
 * @property {(pool: any) => boolean} closed
 * @property {(pool: any) => { open: number, idle: number, waiting: number }} count
 * @property {string} reuse the method by which a connection that comes back goes out again
 * @property {(pool: any, reuse: Function, args: any[]) => unknown} reuseWithinSize stands in for it, once the pool has been resized
 * @property {(pool: any, size: number) => void} resize closes idle connections past the size, or serves those who wait
 */

/** @type {Adapter} */
const pg = {
  library: 'pg',
  file: /[\\/]pg-pool[\\/]index\.js$/,
  poolClass: (exports) => exports,
  acquire: 'connect',
  release: ['_release'],
  size: (pool) => pool.options.max,
  timeoutMs: (pool) => pool.options.connectionTimeoutMillis,
  field: '_clients',
  closed: (pool) => pool.ending,
  count: (pool) => ({ open: pool.totalCount, idle: pool.idleCount, waiting: pool.waitingCount }),
  reuse: '_pulseQueue',
  reuseWithinSize(pool, reuse, args) {
    while (pool.idleCount > 0 && pool.totalCount > pool.options.max) pool._remove(pool._idle[0].client);
    return reuse.apply(pool, args);
  },
  resize(pool, size) {
    pool.options.max = size;
    for (let calls = Math.min(pool.waitingCount, size); calls >= 0; calls--) pool._pulseQueue();
  },
};

/** @type {Adapter} */
const tarn = {
  library: 'knex',
  file: /[\\/]tarn[\\/](lib|dist)[\\/]Pool\.js$/,
  poolClass: (exports) => exports.Pool,
  acquire: 'acquire',
  release: ['release'],
  size: (pool) => pool.max,
  timeoutMs: (pool) => pool.acquireTimeoutMillis,
  field: 'pendingAcquires',
  closed: (pool) => pool.destroyed,
  count: (pool) => ({
    open: pool.numUsed() + pool.numFree() + pool.numPendingCreates(),
    idle: pool.numFree(),
    waiting: Math.max(0, pool.numPendingAcquires() - pool.numPendingCreates()),
  }),
  reuse: '_tryAcquireOrCreate',
  reuseWithinSize(pool, reuse, args) {
    while (pool.numFree() > 0 && pool.numUsed() + pool.numFree() > pool.max) {
      const free = pool.free.shift();
      free.settle?.();
      pool._destroy(free.resource);
    }
    return reuse.apply(pool, args);
  },
  resize(pool, size) {
    pool.max = size;
    for (let calls = Math.min(pool.numPendingAcquires(), size); calls >= 0; calls--) pool._tryAcquireOrCreate();
  },
};

/** @type {Adapter} */
const mysql = {
  library: 'mysql',
  file: /[\\/]mysql2[\\/]lib[\\/](base[\\/])?pool\.js$/,
  poolClass: (exports) => exports,
  acquire: 'getConnection',
  release: ['releaseConnection', '_removeConnection'],
  size: (pool) => pool.config.connectionLimit,
  timeoutMs: () => 0,
  field: '_allConnections',
  closed: (pool) => pool._closed,
  count: (pool) => ({ open: pool._allConnections.length, idle: pool._freeConnections.length, waiting: pool._connectionQueue.length }),
  reuse: 'releaseConnection',
  reuseWithinSize(pool, reuse, args) {
    const [connection] = args;
    const surplus = connection._pool && pool._allConnections.length > pool.config.connectionLimit;
    return surplus ? closeMysqlConnection(pool, connection) : reuse.apply(pool, args);
  },
  resize(pool, size) {
    pool.config.connectionLimit = size;
    const { _allConnections: all, _freeConnections: free, _connectionQueue: waiting } = pool;
    while (free.length > 0 && all.length > size) closeMysqlConnection(pool, free.shift());
    while (waiting.length > 0 && all.length < size) pool.getConnection(waiting.shift());
  },
};

/**
 * mysql2 offers the place of a removed connection to the first in its queue, who would
 * find the pool full and go to the back. So the queue is hidden meanwhile.
 * @param {any} pool
 * @param {any} connection
 */
function closeMysqlConnection(pool, connection) {
  const waiting = pool._connectionQueue;
  pool._connectionQueue = [];
  connection._removeFromPool();
  pool._connectionQueue = waiting;
  connection._realEnd(() => {});
}

const adapters = [pg, tarn, mysql];

/**
 * Calls back with the prototype of each library's pools, as the library loads. They
 * are CommonJS, and so pass through here even when they are imported.
 * @param {(prototype: any, adapter: Adapter) => void} found must not throw
 */
function onLibrary(found) {
  const modules = /** @type {any} */ (Module.prototype);
  modules.load = new Proxy(modules.load, {
    apply(load, module, args) {
      const result = Reflect.apply(load, module, args);
      const adapter = adapters.find(({ file }) => file.test(module.filename));
      const prototype = adapter?.poolClass(module.exports ?? {})?.prototype;
      // A version with other methods is left alone, and reported as a pool that cannot be seen.
      if (adapter && prototype && [adapter.acquire, ...adapter.release].every((method) => Object.hasOwn(prototype, method))) {
        found(prototype, adapter);
      }
      return result;
    },
  });
}

module.exports = { onLibrary };
