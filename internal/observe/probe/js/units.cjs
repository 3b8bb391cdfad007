// Reports units of work, such as requests, from when they begin until they end.
// This is the probe's hot path, since every one is counted and timed.
'use strict';

const { inspect } = require('node:util');

const { kindOfPath } = require('./budget.cjs');
const callbacks = require('./callbacks.cjs');
const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const { onStop } = require('./guard.cjs');
const sites = require('./sites.cjs');
const { turn } = require('./turns.cjs');

const maxOpen = 65_536; // further units are not reported
const flags = { followed: 1, newConnection: 2 };
/** A unit whose client has left is given this long to finish its work. */
const abandonedPatience = 10_000;
/** A unit that is open for longer, as a stream or a long poll is, no longer keeps the hooks on. */
const longestHold = 5000;

/** How a route's name is made. facts.go has the same list. */
const routes = /** @type {const} */ ({
  matched: 0, // of a path that tuneloop folds, a space and a pattern
  mounted: 1, // of a pattern, after as much of the URL as that does not cover
  unmatched: 2, // of the pattern of a mount, in which a router has yet to match it
  byUrl: 3,
  named: 4, // it is the text itself
  operation: 5, // the text follows the route's name
});

/**
 * How a unit came to the loop.
 * @typedef {object} Arrival
 * @property {{ destroyed: boolean }} [connection] on which it is answered
 * @property {number} [port] its client's
 * @property {number} [earliest] when the connection had its last answer
 * @property {number} [acceptedFrom] the connection is new, and came no earlier than this
 */

class Unit {
  isOpen = true;
  isRouted = false;
  route = ''; // what has been said of it
  /** @type {unknown} what its router's file keeps of it */
  routing;
  /** @type {object | undefined} Node's */
  request;
  index = 0; // among those that are open
  abandonedAt = 0;
  ended = 0;
  leases = 0; // that it has been seen to ask for
  /** @type {Map<object, number> | undefined} when it last called on each socket */
  asked;

  /**
   * @param {number} id
   * @param {number} kind as the budget knows it
   * @param {number} began
   * @param {boolean} holdsHooks
   * @param {Arrival['connection']} connection
   */
  constructor(id, kind, began, holdsHooks, connection) {
    this.id = id;
    this.kind = kind;
    this.began = began;
    this.holdsHooks = holdsHooks;
    this.connection = connection;
    this.turn = turn.by;
  }

  /** Node shows a timer's context wherever the application logs the timer. */
  [inspect.custom]() {
    return '[context]';
  }
}

/** @type {import('./budget.cjs').Budget} */
let budget;
let begun = 0;
/**
 * In no order. A Set would make a new table every few units, and V8 would move each to the old generation.
 * @type {Unit[]}
 */
const open = [];

/** @param {import('./budget.cjs').Budget} given */
function start(given) {
  budget = given;
  // The application's resources may go on holding these.
  onStop(() => {
    for (const unit of open) Object.assign(unit, { isOpen: false, asked: undefined, connection: undefined, request: undefined });
  });
}

/**
 * @param {string} name such as a method and a path, with no query
 * @param {Arrival} arrival
 */
function begin(name, { connection, port = 0, earliest = 0, acceptedFrom }) {
  if (open.length === maxOpen) return undefined;
  const at = now();
  const kind = kindOfPath(name);
  const holdsHooks = budget.admit(kind, at, sites.isWanted(kind), open.length);
  const isFollowed = callbacks.isFollowing(); // it may well end before the hooks go off
  turn.see(at);
  const unit = new Unit(++begun, kind, at, holdsHooks, connection);
  unit.index = open.push(unit) - 1;
  const isNew = acceptedFrom !== undefined;
  const from = isNew && turn.from < turn.by ? acceptedFrom : turn.from;
  facts.write(fact.began, name, at, unit.id, from, turn.by, port, earliest, (isFollowed ? flags.followed : 0) | (isNew ? flags.newConnection : 0));
  if (isFollowed) callbacks.adopt(unit);
  if (holdsHooks) sites.consider(unit);
  return unit;
}

/**
 * @param {Unit | undefined} unit
 * @param {number} how one of routes
 * @param {string} text
 * @param {number} [depth] how many segments a mount has or, for an operation, 1 if the unit is followed from now on
 */
function route(unit, how, text, depth) {
  if (!unit?.isOpen) return;
  if (how !== routes.unmatched) unit.route += text;
  unit.isRouted ||= how !== routes.unmatched && how !== routes.operation;
  facts.write(fact.routed, text, unit.id, how, depth);
}

/**
 * Names what a unit does within its route. Its work has yet to begin, so it may still be followed as one of that kind.
 * @param {Unit} unit
 * @param {string} operation
 */
function specify(unit, operation) {
  if (!unit.isOpen) return;
  unit.kind = (unit.kind + kindOfPath(operation.replace(/\d/g, '_'))) & 0x3fffffff;
  const wasFollowed = callbacks.isFollowing();
  if (unit.holdsHooks) budget.release();
  unit.holdsHooks = budget.admit(unit.kind, now(), sites.isWanted(unit.kind), open.length);
  route(unit, routes.operation, operation, !wasFollowed && unit.holdsHooks ? 1 : 0);
  if (!wasFollowed && unit.holdsHooks) callbacks.adopt(unit);
  if (unit.holdsHooks) sites.consider(unit);
}

/**
 * Ends a unit from within its own code.
 * @param {Unit} unit
 * @param {number} status
 */
function end(unit, status) {
  const at = now();
  callbacks.conclude(unit, at);
  turn.seeLate(at);
  const inOneTurn = unit.turn === turn.by;
  budget.learn(unit.kind, unit.began, at, at - Math.max(unit.began, turn.began));
  sites.learn(unit.kind, at - unit.began);
  if (unit.connection?.destroyed) abandon(unit, at);
  close(unit, at, status, inOneTurn);
  return at;
}

/**
 * @param {Unit} unit
 * @param {number} at
 */
function abandon(unit, at) {
  if (unit.abandonedAt > 0) return;
  unit.abandonedAt = at;
  facts.write(fact.abandoned, '', at, unit.id);
}

/**
 * @param {Unit} unit
 * @param {number} at
 * @param {number} status 0 if it did not finish
 * @param {boolean} inOneTurn
 */
function close(unit, at, status, inOneTurn) {
  unit.isOpen = false;
  unit.ended = at;
  const last = /** @type {Unit} */ (open.pop());
  if (last !== unit) {
    last.index = unit.index;
    open[last.index] = last;
  }
  unit.asked = unit.connection = unit.request = unit.routing = undefined;
  if (unit.holdsHooks) budget.release();
  facts.write(fact.ended, '', at, unit.id, status, inOneTurn ? 1 : 0);
}

/**
 * Lets go of the hooks for units that have been open for long. Node publishes nothing when a client
 * hangs up, so this also looks for those. Their work goes on.
 * @param {number} at
 */
function sweep(at) {
  for (const unit of open.filter(({ holdsHooks, began }) => holdsHooks && at - began > longestHold)) {
    unit.holdsHooks = false;
    budget.release();
  }
  for (const unit of open.filter(({ connection }) => connection?.destroyed)) {
    abandon(unit, at);
    if (at - unit.abandonedAt > abandonedPatience) close(unit, at, 0, false);
  }
}

const haveBegun = () => begun > 0;

module.exports = { Unit, begin, end, haveBegun, route, routes, specify, start, sweep };
