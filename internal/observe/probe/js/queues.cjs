// Follows queues, such as connection pools: who asks for a slot, when they get it, and when
// they give it back. It also gives each a size knob. It reads nothing of what a slot is used for.
'use strict';

const callbacks = require('./callbacks.cjs');
const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const { guard, hook } = require('./guard.cjs');
const { newMark } = require('./marks.cjs');
const { sourceOfSocket } = require('./sources.cjs');
const { around, before } = require('./wrap.cjs');

const maxQueues = 32; // scenario.MaxResources; calls through any more are those of no queue

/**
 * What the probe knows of one library's queues.
 * @typedef {object} QueueKind
 * @property {string} name of its first queue; the next ends in _2
 * @property {string} [field] one that the constructor assigns, which shows the order in which they are made
 * @property {(queue: any) => unknown} size the most slots, or 0 for no limit
 * @property {(queue: any) => unknown} [timeout] the longest wait for one, or 0 for no limit
 * @property {(queue: any) => boolean} [closed]
 * @property {(queue: any, size: number) => void} [resize] frees the slots past the size, or serves those who wait
 */

/** @typedef {{ id: number, owner: import('./context.cjs').Owner, socket?: object }} Lease */
/** @typedef {{ name: string, kind: QueueKind, queue: WeakRef<object>, number: number, size: number, timeout: number }} Known */

/** @type {Known[]} */
let known = [];
/** @type {WeakMap<object, Known>} */
const byQueue = new WeakMap();
/** @type {Map<string, number>} how many queues have had each name */
const made = new Map();
/** @type {ReturnType<typeof newMark<Lease>>} the lease of each connection that is out */
const leases = newMark();
/** @type {ReturnType<typeof newMark<true>>} callbacks that are followed already, which a pool may pass to itself again */
const followed = newMark();
let used = 0;
let leased = 0;

/**
 * Names a queue by its place among those of its kind. The order of making is the same in
 * every process of a service, as that of use is not.
 * @param {object} queue
 * @param {QueueKind} kind
 */
function meet(queue, kind) {
  let entry = byQueue.get(queue);
  if (!entry && known.length < maxQueues) {
    const ordinal = (made.get(kind.name) ?? 0) + 1;
    made.set(kind.name, ordinal);
    entry = { name: ordinal === 1 ? kind.name : `${kind.name}_${ordinal}`, kind, queue: new WeakRef(queue), number: 0, size: -1, timeout: 0 };
    known.push(entry);
    byQueue.set(queue, entry);
  }
  return entry;
}

/**
 * Reports a queue's settings if they have changed.
 * @param {Known} entry
 * @param {object} queue
 */
function describe(entry, queue) {
  const whole = (/** @type {unknown} */ value) => Math.min(Math.max(0, Math.ceil(Number(value)) || 0), 2 ** 31);
  const size = whole(entry.kind.size(queue));
  const timeout = whole(entry.kind.timeout?.(queue));
  if (size === entry.size && timeout === entry.timeout) return;
  entry.size = size;
  entry.timeout = timeout;
  facts.write(fact.queue, entry.name, entry.number, size, timeout);
}

/**
 * Says that the running code has asked for a slot.
 * @param {object} queue
 * @param {QueueKind} kind
 * @returns {Lease | undefined} for grant and release
 */
function ask(queue, kind) {
  const entry = meet(queue, kind);
  if (!entry || (entry.number === 0 && used === maxQueues)) return undefined;
  if (entry.number === 0) {
    entry.number = ++used;
    describe(entry, queue);
  }
  const lease = { id: ++leased, owner: callbacks.sight(), socket: undefined };
  facts.write(fact.asked, '', now(), lease.id, entry.number, lease.owner?.isOpen ? lease.owner.id : 0);
  return lease;
}

/**
 * @param {Lease} lease
 * @param {any} connection or undefined, if there was none to be had
 */
function grant(lease, connection) {
  const failed = Object(connection) !== connection;
  const socket = failed ? undefined : sourceOfSocket(connection.connection?.stream ?? connection.stream);
  lease.socket = socket;
  if (!failed) leases.set(connection, lease);
  facts.write(fact.granted, '', now(), lease.id, socket?.id, failed ? 1 : 0);
}

/** @param {unknown} connection */
function release(connection) {
  const lease = Object(connection) === connection ? leases.get(Object(connection)) : undefined;
  if (!lease) return;
  leases.set(Object(connection), undefined);
  facts.write(fact.released, '', now(), lease.id);
  if (lease.socket) lease.owner?.asked?.delete(lease.socket);
  callbacks.leaveDriver();
}

const onAsk = hook(ask);
const onGrant = hook(grant);
const sight = hook(callbacks.sight);
const switchTo = hook(callbacks.switchTo);

/**
 * A pool calls back from within whoever gave a connection up.
 * @param {Lease} lease
 * @param {Function} callback
 */
function grantingCallback(lease, callback) {
  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  const granting = function (...args) {
    const outer = sight();
    switchTo(lease.owner);
    onGrant(lease, args[0] ? undefined : args[1]);
    try {
      return Reflect.apply(callback, this, args);
    } finally {
      switchTo(outer);
    }
  };
  followed.set(granting, true);
  return granting;
}

/**
 * The promise that this returns takes the other's place, so a rejection that nobody handles is still reported.
 * @param {Lease} lease
 * @param {PromiseLike<object>} promise
 */
function grantingPromise(lease, promise) {
  return promise.then(
    (connection) => {
      onGrant(lease, connection);
      return connection;
    },
    (error) => {
      onGrant(lease, undefined);
      throw error;
    },
  );
}

/**
 * Follows the pools of a class. A version with other methods is left alone.
 * @param {any} prototype
 * @param {QueueKind} kind
 * @param {string} acquire a method that takes a callback, or returns a promise or an object with one
 * @param {string[]} releases methods that take a connection back
 */
function followPools(prototype, kind, acquire, releases) {
  if (!prototype || ![acquire, ...releases].every((method) => Object.hasOwn(prototype, method))) return;
  around(prototype, acquire, (method, pool, args) => {
    const [callback] = args;
    const hasCallback = typeof callback === 'function';
    const lease = hasCallback && followed.get(callback) ? undefined : onAsk(pool, kind);
    if (lease && hasCallback) args[0] = grantingCallback(lease, callback);
    const result = /** @type {any} */ (Reflect.apply(method, pool, args));
    if (!lease || hasCallback) return result;
    if (typeof result?.then === 'function') return grantingPromise(lease, result);
    if (typeof result?.promise?.then === 'function') result.promise = grantingPromise(lease, result.promise);
    return result;
  });
  for (const name of releases) before(prototype, name, (_pool, args) => release(args[0]));
  if (kind.field) meetAsMade(prototype, kind, kind.field);
}

/**
 * @param {object} prototype
 * @param {QueueKind} kind
 * @param {string} field
 */
function meetAsMade(prototype, kind, field) {
  const met = guard(meet);
  Reflect.defineProperty(prototype, field, {
    configurable: true,
    set(value) {
      Reflect.defineProperty(this, field, { value, configurable: true, enumerable: true, writable: true });
      met(this, kind);
    },
  });
}

/**
 * Also reports any queue whose settings have changed, and forgets those that have closed.
 * @returns {import('./live.cjs').Knob[]}
 */
function knobs() {
  /** @type {import('./live.cjs').Knob[]} */
  const all = [];
  known = known.filter((entry) => {
    const { name, kind, number } = entry;
    const queue = entry.queue.deref();
    if (!queue || kind.closed?.(queue)) return false;
    if (number > 0) describe(entry, queue);
    const { resize } = kind;
    const value = Number(kind.size(queue)) || Infinity;
    if (resize) all.push({ key: `resource.${name}.size`, value, acts: number > 0, set: (size) => resize(queue, size) });
    return true;
  });
  return all;
}

/**
 * Gives one pool its own version of a method, once. No library offers to shrink a pool, so that
 * takes a hand in how a connection that comes back goes out again.
 * @param {any} pool
 * @param {string} name
 * @param {(method: Function, args: any[]) => unknown} call
 */
function overrule(pool, name, call) {
  if (Object.hasOwn(pool, name)) return;
  const value = (/** @type {any[]} */ ...args) => call(Object.getPrototypeOf(pool)[name], args);
  Object.defineProperty(pool, name, { value, configurable: true, writable: true });
}

module.exports = { followPools, knobs, overrule };
