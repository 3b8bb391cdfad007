// undici 6 to 8: a Pool with a limit on its connections, which is also what its Agent makes for each host.
'use strict';

const { hook } = require('../guard.cjs');
const { newMark } = require('../marks.cjs');
const queues = require('../queues.cjs');
const { before, subscribe } = require('../wrap.cjs');

/** @type {ReturnType<typeof newMark<import('../queues.cjs').Lease>>} by a request's options, and then by the request */
const leases = newMark();
/** @type {import('../queues.cjs').Lease | undefined} that of the request which a client is about to make */
let dispatched;
let isSubscribed = false;

/**
 * The key of a field that undici keeps private by a symbol.
 * @param {any} object
 * @param {string} description
 * @returns {any}
 */
function keyOf(object, description) {
  return object && (Object.getOwnPropertySymbols(object).find((key) => key.description === description) ?? keyOf(Object.getPrototypeOf(object), description));
}

/** @type {import('../queues.cjs').QueueKind} */
const pools = {
  name: 'undici',
  size: (pool) => pool[keyOf(pool, 'connections')],
  closed: (pool) => pool.closed || pool.destroyed,
  resize(pool, size) {
    pool[keyOf(pool, 'connections')] = size;
    for (const client of pool[keyOf(pool, 'clients')].slice(size)) pool[keyOf(pool, 'remove client')](client);
    for (let waiting = Math.min(pool.stats.queued, size); waiting > 0; waiting--) {
      pool[keyOf(pool, 'get dispatcher')]()?.emit('drain', pool[keyOf(pool, 'url')], []);
    }
  },
};

/** @type {(see: (lease: import('../queues.cjs').Lease, message: any) => void) => (message: any) => void} */
const withLease = (see) => (message) => {
  const lease = leases.get(message.request);
  if (lease) see(lease, message);
};

function created(/** @type {any} */ { request }) {
  if (dispatched) {
    leases.set(request, dispatched);
    queues.grant(dispatched, request, undefined);
  }
  dispatched = undefined;
}

/**
 * @param {any} pool
 * @param {any[]} args of its dispatch
 */
function ask(pool, [options]) {
  if (!pools.size(pool)) return;
  leases.set(options, queues.ask(pool, pools));
  if (isSubscribed) return;
  isSubscribed = true;
  subscribe('undici:request:create', hook(created));
  subscribe('undici:client:sendHeaders', hook(withLease((lease, { socket }) => queues.useSocket(lease, socket))));
  subscribe('undici:request:trailers', hook(withLease(queues.end)));
  subscribe('undici:request:error', hook(withLease(queues.end)));
}

/** @type {import('../registry.cjs').Library} */
module.exports = {
  name: 'undici',
  file: /[\\/]undici\w*[\\/]lib[\\/]dispatcher[\\/](pool|client)\.js$/,
  loaded({ name, prototype }) {
    if (name === 'Pool') before(prototype, 'dispatch', ask);
    else before(prototype, 'dispatch', (_client, [options]) => (dispatched = leases.get(Object(options))));
    return typeof prototype?.dispatch === 'function';
  },
};
