// Reports what units wait for. Each kind of call that a route makes is a place, which is
// described once, and has the line of code that makes it.
'use strict';

const { awaitReply } = require('./askers.cjs');
const callbacks = require('./callbacks.cjs');
const { now } = require('./clock.cjs');
const { fact, facts } = require('./facts.cjs');
const lines = require('./lines.cjs');
const sites = require('./sites.cjs');
const { kinds } = require('./sources.cjs');
const { turn } = require('./turns.cjs');

/**
 * @typedef {object} Call
 * @property {string} name its operation and its target, and never a value
 * @property {string} shape tells it from others of that name. Only a hash of it is reported.
 * @property {'sql' | 'mongodb' | 'redis' | 'http'} [protocol]
 * @property {string} [statement] its text, without its literals
 * @property {boolean} [isPipelined] it shares its connection with calls that are under way
 * @property {boolean} [blocks] its server puts off its answer, and those behind it
 * @property {boolean} [isLoose] its shape may have values in it, so there may be no end of shapes
 * @property {boolean} [isUnknown] only its peer is known
 * @property {number} [variant] the hash of its shape
 */

/** @typedef {import('./units.cjs').Unit} Unit */
/** @typedef {import('./sites.cjs').Origin} Origin */
/** @typedef {import('./sites.cjs').Place} Place */

const maxPlaces = 5000; // probe.MaxPlaces
const maxName = 100;
/** Past so many shapes of one name in a route, the rest count as one. */
const [maxShapes, maxLooseShapes] = [32, 8];
/**
 * Traces become deep once so many others have missed a call's line. A pool that grows connects and logs in for whoever
 * asked, from no line of theirs, so a call that may be part of that must keep recurring.
 */
const misses = { usual: 1, connecting: 3 };
const protocols = [undefined, 'sql', 'mongodb', 'redis', 'http']; // probe.Protocol
const flags = { pipelined: 1, unknown: 2, newConnection: 1, behindAnother: 2, blocks: 4 };

/** @type {Place} of the calls past maxPlaces */
const nowhere = { ...sites.newPlace(0), isFound: true };
/** @type {Map<string | number, Map<string, Map<number, Place>>>} by route, name and variant */
const places = new Map();
/** @type {Map<string, number>} the places of no unit's, by their names and lines */
const unowned = new Map();
let placeCount = 0;
let withStatements = false;
/** @type {(unit: Unit) => void} */
let nameRoute = () => {};

/** @param {string} text */
function hashOf(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) & 0x3fffffff;
  return hash;
}

/**
 * @param {Unit} unit
 * @param {Call} call
 */
function placeOf(unit, call) {
  if (!unit.isRouted) nameRoute(unit);
  const route = unit.route || unit.kind;
  const shapes = places.get(route)?.get(call.name);
  call.variant ??= hashOf(call.shape);
  const hasRoom = !shapes || shapes.has(call.variant) || shapes.size < (call.isLoose ? maxLooseShapes : maxShapes);
  const variant = hasRoom ? call.variant : 0;
  let place = shapes?.get(variant);
  if (!place) {
    if (placeCount === maxPlaces) return nowhere;
    place = sites.newPlace(++placeCount);
    places.set(route, (places.get(route) ?? new Map()).set(call.name, (shapes ?? new Map()).set(variant, place)));
    const statement = withStatements && hasRoom ? (call.statement ?? '') : '';
    facts.write(fact.place, `${call.name.slice(0, maxName)}\0${statement}`, place.id, call.isLoose ? 0 : variant, (call.isPipelined ? flags.pipelined : 0) | (call.isUnknown ? flags.unknown : 0), protocols.indexOf(call.protocol));
  }
  return place;
}

/**
 * @param {Unit} unit
 * @param {Place} place of a call that it makes
 * @param {Origin | undefined} origin how the code came to make that, if it was traced
 * @param {boolean} isOnStack the code that makes it is running now
 * @param {number} mostMisses
 */
function findLine(unit, place, origin, isOnStack, mostMisses) {
  if (isOnStack) sites.lookOnStack(place);
  sites.offer(place, origin, isOnStack);
  if (!place.isFound && !place.isRough && place.misses >= mostMisses) sites.deepen();
  sites.seek(place, unit.kind);
}

/**
 * Returns the ID of the place at which the running code asks for a slot. A line that is not on the stack yet may be once it has one.
 * @param {import('./queues.cjs').Lease} lease
 * @param {Unit} unit
 * @param {Call} ask
 */
function placeOfLease(lease, unit, ask) {
  lease.place = placeOf(unit, ask);
  lease.stack = sites.lookOnStack(lease.place); // its first call is likely to be new too
  findLine(unit, lease.place, lease.origin, false, misses.connecting);
  return lease.place.id;
}

/**
 * Returns the ID of the place of a call that is made for no known unit, or 0 if there are too many.
 * @param {string} name
 * @param {import('./lines.cjs').Line} [line]
 */
function placeOfNobody(name, line) {
  const key = line ? `${name} ${line.key}` : name;
  if (!unowned.has(key) && placeCount < maxPlaces) {
    unowned.set(key, ++placeCount);
    facts.write(fact.place, `${name.slice(0, maxName)}\0`, placeCount);
    if (line) sites.tell(placeCount, line.origin);
  }
  return unowned.get(key) ?? 0;
}

/**
 * Says that the running code has sent something on a socket. On a pool's connection, that is
 * the doing of whoever has it.
 * @param {import('./sources.cjs').Source} source
 * @param {Call | undefined} call if its protocol is known
 * @param {boolean} isNewConnection
 */
function send(source, call, isNewConnection) {
  const running = callbacks.sight();
  const { lease } = source;
  const unit = lease ? lease.owner : running;
  const at = callbacks.lastSeen();
  awaitReply(source, unit, call, at, callbacks.followingSince());
  if (call?.blocks && !unit?.isOpen) tellOfConsumer(source, call, at);
  if (!call || !unit?.isOpen) return;
  const isOnStack = unit === running;
  const origin = (isOnStack ? sites.origin() : lease?.origin) ?? lease?.stack;
  const place = placeOf(unit, call);
  findLine(unit, place, origin, isOnStack, isNewConnection || call.isUnknown ? misses.connecting : misses.usual);
  if (lease) lease.stack = undefined;
  source.place = source.replies ? undefined : place; // the next reply may be to an earlier call
  const isBehind = source.replies !== undefined && source.replies.next !== unit;
  facts.write(fact.called, '', at, unit.id, source.id, place.id, (isNewConnection ? flags.newConnection : 0) | (isBehind ? flags.behindAnother : 0));
}

/**
 * Reports a blocking call of no unit's, as a consumer's loop makes. Units' calls on that connection wait behind it.
 * @param {import('./sources.cjs').Source} source
 * @param {Call} call
 * @param {number} at
 */
function tellOfConsumer(source, call, at) {
  const line = lines.ofRunning(call.name);
  if (line || !source.consumer) source.consumer = placeOfNobody(call.name, line);
  facts.write(fact.called, '', at, 0, source.id, source.consumer, flags.blocks);
}

/**
 * Names the call that a callback answers, if it is no socket's.
 * @param {import('./sources.cjs').Source} source
 * @param {Unit} unit
 * @param {number} asked
 */
function answered(source, unit, asked) {
  if (source.call) {
    source.place = placeOf(unit, source.call);
    findLine(unit, source.place, source.origin, false, misses.connecting);
    facts.write(fact.called, '', asked || now(), unit.id, source.id, source.place.id);
  }
  if (source.place && asked > 0 && source.kind !== kinds.timer) sites.noteWait(source.place, turn.from - asked);
  source.place = undefined;
}

/**
 * @param {boolean} statements whether to report their text
 * @param {typeof nameRoute} name asks the frameworks for a unit's route
 */
function start(statements, name) {
  withStatements = statements;
  nameRoute = name;
  callbacks.onAnswer(answered);
}

module.exports = { placeOfLease, placeOfNobody, send, start };
