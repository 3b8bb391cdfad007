// Follows the connection pools of libraries that have the usual methods, to take a connection and to give it back.
'use strict';

const { guard, hook } = require('./guard.cjs');
const { newMark } = require('./marks.cjs');
const queues = require('./queues.cjs');
const sites = require('./sites.cjs');
const { around, before, define } = require('./wrap.cjs');

/** @typedef {import('./queues.cjs').Lease} Lease */
/** @typedef {import('./queues.cjs').QueueKind} QueueKind */

/** @type {ReturnType<typeof newMark<true>>} callbacks that are followed already, which a pool may pass to itself again */
const followed = newMark();

const onAsk = hook(queues.ask);
const onGrant = hook((lease, connection) => queues.grant(lease, connection, connection?.connection?.stream ?? connection?.stream ?? connection?.socket));

/** By the time that a promise settles, V8 knows who awaits it, as it may not have when that was made. */
const findAwaiter = guard((/** @type {import('./sites.cjs').Place} */ place) => sites.offer(place, sites.origin(), true));

/**
 * @param {Lease} lease
 * @param {Function} callback
 */
function grantingCallback(lease, callback) {
  const granting = queues.inNameOf(lease, /** @this {unknown} */ function (/** @type {unknown[]} */ ...args) {
    onGrant(lease, args[0] ? undefined : args[1]);
    return Reflect.apply(callback, this, args);
  });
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
      if (lease.place) findAwaiter(lease.place);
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
 * Follows the pools of a class. A version with other methods is left alone, and false is returned.
 * @param {any} prototype
 * @param {QueueKind} kind
 * @param {string} acquire a method that takes a callback, or returns a promise or an object with one
 * @param {string[]} releases methods that take a connection back
 */
function followPools(prototype, kind, acquire, releases) {
  if (!prototype || ![acquire, ...releases].every((method) => Object.hasOwn(prototype, method))) return false;
  around(prototype, acquire, (method, pool, args) => {
    const callback = args.at(-1);
    const hasCallback = typeof callback === 'function';
    const lease = hasCallback && followed.get(callback) ? undefined : onAsk(pool, kind);
    if (lease && hasCallback) args[args.length - 1] = grantingCallback(lease, callback);
    const result = /** @type {any} */ (Reflect.apply(method, pool, args));
    if (!lease || hasCallback) return result;
    if (typeof result?.then === 'function') return grantingPromise(lease, result);
    if (typeof result?.promise?.then === 'function') result.promise = grantingPromise(lease, result.promise);
    return result;
  });
  for (const name of releases) before(prototype, name, (_pool, args) => queues.release(args[0]));
  if (kind.field) meetAsMade(prototype, kind, kind.field);
  return true;
}

/**
 * @param {object} prototype
 * @param {QueueKind} kind
 * @param {string} field
 */
function meetAsMade(prototype, kind, field) {
  const met = guard(queues.meet);
  define(prototype, field, {
    set(value) {
      Reflect.defineProperty(this, field, { value, configurable: true, enumerable: true, writable: true });
      met(this, kind);
    },
  });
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

module.exports = { followPools, overrule };
