// Follows a connection of no pool that many units share. Its driver sends one command at a time, so it is a queue with one slot.
'use strict';

const callbacks = require('./callbacks.cjs');
const { hook } = require('./guard.cjs');
const { newMark } = require('./marks.cjs');
const queues = require('./queues.cjs');
const { sourceOfSocket } = require('./sources.cjs');

/** @typedef {import('./queues.cjs').Lease} Lease */

/**
 * What the probe knows of one driver's connections.
 * @typedef {object} Driver
 * @property {import('./queues.cjs').QueueKind} kind
 * @property {string} send the method of a command that is called when its turn comes
 * @property {(connection: any) => boolean} isBusy
 * @property {(connection: any) => unknown} socket
 */

/**
 * @typedef {object} Use
 * @property {number} lastUnit the ID of the last that was seen to give it a command
 * @property {boolean} isShared one unit has had to wait for another, as none does for a connection of its own
 * @property {Lease[]} leases those that have yet to end, in order
 */

/** A driver may drop commands that have timed out, and their leases end only when a later one begins. */
const maxLeases = 4096;

/** @type {ReturnType<typeof newMark<Use>>} */
const uses = newMark();

/**
 * Takes a command that the running code is giving to a connection. It reports whether that has a lease.
 * @param {Driver} driver
 * @param {object} connection
 * @param {any} command
 */
function enqueue(driver, connection, command) {
  const use = sharedUseOf(driver, connection);
  if (!use || use.leases.length === maxLeases || Object.hasOwn(command, driver.send)) return false;
  const lease = queues.ask(connection, driver.kind);
  if (!lease) return false;
  use.leases.push(lease);
  const send = command[driver.send];
  const begin = hook(() => {
    for (const earlier of use.leases.splice(0, use.leases.indexOf(lease))) queues.end(earlier); // some may have timed out
    queues.grant(lease, command, driver.socket(connection));
  });
  const sendInTurn = queues.inNameOf(lease, (/** @type {unknown[]} */ ...args) => Reflect.apply(send, command, args));
  const value = (/** @type {unknown[]} */ ...args) => {
    begin();
    return sendInTurn(...args);
  };
  Object.defineProperty(command, driver.send, { value, configurable: true, writable: true });
  return true;
}

/**
 * Returns a connection's use if it is shared, having noted that the running code uses it.
 * @param {Driver} driver
 * @param {object} connection
 */
function sharedUseOf(driver, connection) {
  const earlier = uses.get(connection);
  if (earlier?.isShared) return earlier;
  const unit = callbacks.running()?.id;
  if (!unit || sourceOfSocket(driver.socket(connection))?.wasLent) return undefined;
  const isShared = earlier !== undefined && earlier.lastUnit !== unit && driver.isBusy(connection);
  const use = { lastUnit: unit, isShared, leases: [] };
  uses.set(connection, use);
  return isShared ? use : undefined;
}

/**
 * Says that the command which a connection was running has had its whole answer.
 * @param {object} connection
 */
function finish(connection) {
  const first = uses.get(connection)?.leases[0];
  if (first?.state === 'held') queues.end(first);
}

/**
 * Says that a connection has failed, and will answer none of its commands.
 * @param {object} connection
 */
function abandon(connection) {
  for (const lease of uses.get(connection)?.leases.splice(0) ?? []) queues.end(lease);
}

module.exports = { abandon, enqueue, finish };
