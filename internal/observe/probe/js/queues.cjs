// Follows queues, such as connection pools: who asks for a slot, when they get it, and when
// they give it back. It also gives each a size knob. It reads nothing of what a slot is used for.
'use strict';

const callbacks = require('./callbacks.cjs');
const calls = require('./calls.cjs');
const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const { hook } = require('./guard.cjs');
const lines = require('./lines.cjs');
const { newMark } = require('./marks.cjs');
const sites = require('./sites.cjs');
const { sourceOfSocket } = require('./sources.cjs');
const { turn } = require('./turns.cjs');

const maxQueues = 32; // scenario.MaxResources; calls through any more are those of no queue
/** So many of a unit's leases each have a line of their own. Any more have that of the last of those. */
const distinctLeases = 8;

/**
 * What the probe knows of one library's queues.
 * @typedef {object} QueueKind
 * @property {string} name of its first queue; the next ends in _2
 * @property {string} [field] one that the constructor assigns, which shows the order in which they are made
 * @property {number} [most] of its queues that are followed, if an application may make any number
 * @property {(queue: any) => unknown} size the most slots, or 0 for no limit
 * @property {(queue: any) => unknown} [timeout] the longest wait for one, or 0 for no limit
 * @property {(queue: any) => boolean} [closed]
 * @property {(queue: any, size: number) => void} [resize] frees the slots past the size, or serves those who wait
 */

/**
 * @typedef {object} Lease
 * @property {number} id
 * @property {Known} of
 * @property {'waiting' | 'held' | 'over'} state
 * @property {import('./context.cjs').Owner} owner
 * @property {import('./sites.cjs').Origin | undefined} origin how its owner came to ask, if that was traced
 * @property {import('./sites.cjs').Origin | undefined} stack with which it asked, if that was read, until its first call
 * @property {import('./sites.cjs').Place | undefined} place where its owner asked, if that was followed
 * @property {import('./sources.cjs').Source | undefined} socket
 */

/** @typedef {{ name: string, calls: import('./calls.cjs').Call[], kind: QueueKind, queue: WeakRef<object>, number: number, out: number, size: number, timeout: number }} Known */

/** @type {Known[]} */
let known = [];
/** @type {WeakMap<object, Known>} */
const byQueue = new WeakMap();
/** @type {Map<string, number>} how many queues have had each name */
const made = new Map();
/** @type {ReturnType<typeof newMark<Lease>>} the lease of each connection that is out */
const leases = newMark();
let used = 0;
let leased = 0;

/**
 * Names a queue by its place among those of its kind. The order of making is the same in
 * every process of a service, as that of use is not.
 * @param {object} queue
 * @param {QueueKind} kind
 */
function meet(queue, kind) {
  const met = byQueue.get(queue);
  if (met || known.length === maxQueues) return met;
  const ordinal = (made.get(kind.name) ?? 0) + 1;
  if (ordinal > (kind.most ?? Infinity)) return undefined;
  made.set(kind.name, ordinal);
  const name = ordinal === 1 ? kind.name : `${kind.name}_${ordinal}`;
  const asks = Array.from({ length: distinctLeases }, (_, nth) => ({ name, shape: String(nth) }));
  const entry = { name, calls: asks, kind, queue: new WeakRef(queue), number: 0, out: 0, size: -1, timeout: 0 };
  known.push(entry);
  byQueue.set(queue, entry);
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
  if (size === entry.size && timeout === entry.timeout && facts.lost === 0) return; // or the last may have been lost
  entry.size = size;
  entry.timeout = timeout;
  facts.write(fact.queue, entry.name, entry.number, size, timeout);
}

/**
 * Says that the running code has asked for a slot.
 * @param {object} queue
 * @param {QueueKind} kind
 * @returns {Lease | undefined}
 */
function ask(queue, kind) {
  const entry = meet(queue, kind);
  if (!entry || (entry.number === 0 && used === maxQueues)) return undefined;
  if (entry.number === 0) {
    entry.number = ++used;
    describe(entry, queue);
  }
  const owner = callbacks.sight();
  /** @type {Lease} */
  const lease = { id: ++leased, of: entry, state: 'waiting', owner, origin: sites.note(), stack: undefined, place: undefined, socket: undefined };
  const at = now();
  const isFull = entry.out++ >= entry.size && entry.size > 0;
  let place = 0;
  if (owner) place = calls.placeOfLease(lease, owner, entry.calls[Math.min(owner.leases++, distinctLeases - 1)]);
  else if (isFull) place = calls.placeOfNobody(entry.name, lines.ofRunning(entry.name));
  facts.write(fact.asked, '', at, lease.id, entry.number, owner?.id, place);
  return lease;
}

/**
 * @param {Lease} lease
 * @param {unknown} slot what release will be given, or undefined if there was none to be had
 * @param {unknown} socket the slot's, if that is known
 */
function grant(lease, slot, socket) {
  if (lease.state !== 'waiting') return;
  const failed = Object(slot) !== slot;
  lease.state = failed ? 'over' : 'held';
  if (failed) lease.of.out--;
  else leases.set(Object(slot), lease);
  useSocket(lease, socket);
  facts.write(fact.granted, '', now(), lease.id, lease.socket?.id, failed ? 1 : 0);
}

/**
 * Says that whatever is sent on a socket is now the doing of a lease's owner.
 * @param {Lease} lease
 * @param {unknown} socket
 */
function useSocket(lease, socket) {
  lease.socket = sourceOfSocket(socket);
  if (!lease.socket) return;
  lease.socket.wasLent = true;
  if (lease.owner) lease.socket.lease = lease;
}

/**
 * Ends a lease, whether or not it got its slot.
 * @param {Lease} lease
 */
function end(lease) {
  grant(lease, undefined, undefined);
  if (lease.state === 'over') return;
  lease.state = 'over';
  lease.of.out--;
  const at = now();
  turn.seeLate(at); // a block may come before this, as in a transaction, or after it
  facts.write(fact.released, '', at, lease.id);
  if (lease.socket?.lease === lease) lease.socket.lease = undefined;
  if (lease.socket) lease.owner?.asked?.delete(lease.socket);
  lease.owner = lease.origin = lease.stack = undefined;
  callbacks.leaveDriver();
}

/** @param {unknown} slot */
function release(slot) {
  const lease = Object(slot) === slot ? leases.get(Object(slot)) : undefined;
  if (lease) end(lease);
}

const sight = hook(callbacks.sight);
const switchTo = hook(callbacks.switchTo);

/**
 * A queue calls back from within whoever gave a slot up. This has it run as the lease's owner's.
 * @param {Pick<Lease, 'owner' | 'origin'>} lease
 * @param {Function} callback
 * @returns {(this: unknown, ...args: unknown[]) => unknown}
 */
function inNameOf(lease, callback) {
  // sites.cjs knows this function by its name.
  return function granting(...args) {
    if (!callbacks.isFollowing()) return Reflect.apply(callback, this, args);
    const [outer, outerOrigin] = [sight(), sites.resume(lease.origin)];
    switchTo(lease.owner);
    try {
      return Reflect.apply(callback, this, args);
    } finally {
      switchTo(outer);
      sites.resume(outerOrigin);
    }
  };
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

module.exports = { ask, end, grant, inNameOf, knobs, meet, release, useSocket };
