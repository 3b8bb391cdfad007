// Finds the lines of calls that no unit may wait for, so that a job which fills a queue has one.
// Reading the stack is slow, so that is done only now and then.
'use strict';

const callbacks = require('./callbacks.cjs');
const { now } = require('./clock.cjs');
const sites = require('./sites.cjs');
const { turn } = require('./turns.cjs');

/**
 * @typedef {object} Line
 * @property {string} key tells it from others
 * @property {import('./sites.cjs').Origin} origin
 * @property {number} depth how many calls have led to this one since the stack was read
 * @property {Map<string, Line>} sequels the lines of the calls that are made as this one is answered, by their names
 */

const lookGap = 500;
/** A library may make so many calls in a row for one of the application's, as bcrypt does for a hash. */
const mostSequels = 3;

/** @type {Map<string, number>} by the calls' names */
const nextLooks = new Map();
/** @type {{ name: string, owner: number, turn: number, line: Line | undefined }} the last look, which holds for the rest of its owner's turn */
const latest = { name: '', owner: 0, turn: 0, line: undefined };

/**
 * @param {ReturnType<typeof sites.ownLine>} found
 * @param {number} depth
 * @returns {Line | undefined}
 */
const lineOf = (found, depth) => found && { key: found.key, origin: found.origin, depth, sequels: new Map() };

/**
 * Returns the line of a call that the running code is making, if that is known.
 * @param {string} name
 */
function ofRunning(name) {
  const earlier = callbacks.runningSource()?.line;
  if (earlier && earlier.depth < mostSequels) {
    const line = earlier.sequels.get(name) ?? lineOf(sites.ownLine() ?? earlier, earlier.depth + 1);
    if (line) earlier.sequels.set(name, line);
    return line;
  }
  const owner = callbacks.running()?.id ?? 0;
  if (name === latest.name && owner === latest.owner && turn.by === latest.turn) return latest.line;
  const at = now();
  if (at < (nextLooks.get(name) ?? 0)) return undefined;
  nextLooks.set(name, at + lookGap);
  return Object.assign(latest, { name, owner, turn: turn.by, line: lineOf(sites.ownLine(), 0) }).line;
}

module.exports = { ofRunning };
