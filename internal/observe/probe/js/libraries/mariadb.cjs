// mariadb 3: its pool.
'use strict';

const { EventEmitter } = require('node:events');

const { guard } = require('../guard.cjs');
const { followPools, overrule } = require('../pools.cjs');

/** @type {import('../queues.cjs').QueueKind} */
const pools = {
  name: 'mariadb',
  size: (pool) => pool.opts.connectionLimit,
  timeout: (pool) => pool.opts.acquireTimeout,
  closed: (pool) => pool.closed,
  resize(pool, size) {
    overrule(pool, 'release', (reuse, [connection]) => {
      if (pool.totalConnections() > pool.opts.connectionLimit) connection.forceEnd(null, () => {}, () => {}); // the pool then drops it
      return reuse.call(pool, connection);
    });
    pool.opts.connectionLimit = pool.opts.minimumIdle = size;
    pool.emit('validateSize');
  },
};

const follow = (/** @type {object} */ prototype) => followPools(prototype, pools, 'getConnection', ['release', '_destroy']);

/** From 3.5, CommonJS gets a bundle in which the class is private. The first pool shows itself by what it listens for. */
function awaitPool() {
  const { on } = EventEmitter.prototype;
  const met = guard((pool) => {
    EventEmitter.prototype.on = on;
    follow(Object.getPrototypeOf(pool));
  });
  EventEmitter.prototype.on = function (/** @type {any} */ event, /** @type {any} */ listener) {
    if (event === 'validateSize') met(this);
    return on.call(this, event, listener);
  };
  return true;
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'mariadb',
  file: /[\\/]mariadb[\\/](lib[\\/]pool\.js|dist[\\/]\w+\.cjs)$/,
  modules: { mariadb: 'lib/pool.js' },
  loaded: (exports) => (exports.createPool ? awaitPool() : follow((exports.default ?? exports).prototype)),
};
