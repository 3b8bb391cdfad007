// Decides which units are followed through their callbacks. All are, while that is cheap
// enough. Past that, the rare and the heavy still are, since they are what hold the loop.
'use strict';

const callbacks = require('./callbacks.cjs');
const { cost } = require('./guard.cjs');

/** The share of the process's CPU time that following may take. The rest of the probe takes some times that. */
const share = 0.008;
/** A process that takes less of a core than this has time to spare, and following may take some of that. */
const quiet = 0.2;
const quietShare = 0.08;
/** Little of that is kept, since a burst has no time to spare. */
const mostSpare = 3;
/** What is not spent is kept for a burst, up to this much. Heavy units may borrow as much again. */
const mostSaved = 20;
/** A debt is forgiven past this, so that a start with many rare units does not blind the probe for long. */
const mostOwed = 2 * mostSaved;
/** A unit that waits for longer, as a long poll does, no longer keeps the hooks on. */
const longestHold = 5000;
/** So many units of a kind are followed whatever they cost: its first, and those after one that stalled the loop. */
const examples = 20;
const stall = 25;
/** A kind of unit is heavy while they hold the loop this long on average. */
const heavy = 2;
const loadMemory = 1000;
const maxKinds = 2000;

/**
 * Before these releases, a stack overflow within a hook ends the process, though the application catches it.
 * @param {string} version
 */
function hooksAreSafe(version) {
  const [major, minor] = version.split('.').map(Number);
  const firstSafe = new Map([[20, 20], [22, 22], [24, 13], [25, 3]]).get(major);
  return major > 25 || (firstSafe !== undefined && minor >= firstSafe);
}

/**
 * Tells routes apart before any router has, by a hash of the path without the segments that have digits.
 * @param {string} path
 */
function kindOfPath(path) {
  let whole = 0;
  let segment = 0;
  let hasDigit = false;
  for (let i = 0; i <= path.length; i++) {
    const code = i < path.length ? path.charCodeAt(i) : 0x2f;
    if (code === 0x2f) {
      whole = (Math.imul(whole, 31) + (hasDigit ? 0 : segment)) & 0x3fffffff;
      segment = 0;
      hasDigit = false;
    } else {
      segment = (Math.imul(segment, 31) + code) | 0;
      hasDigit ||= code >= 0x30 && code <= 0x39;
    }
  }
  return whole;
}

class Budget {
  #unlimited;
  #possible = hooksAreSafe(process.versions.node);
  #saved = mostSaved;
  #hooks = 0;
  #load = 0; // the share of a core that the loop has lately taken
  /** @type {Map<number, { due: number, held: number }>} how many more of each are followed in any case, and its recent mean */
  #kinds = new Map();
  #holders = 0; // the units that are being followed
  #lastHeld = 0;
  /** How long the hooks have taken in all. */
  spent = 0;

  /** @param {boolean} unlimited */
  constructor(unlimited) {
    this.#unlimited = unlimited;
    callbacks.follow(this.#possible);
  }

  get isPossible() {
    return this.#possible;
  }

  /**
   * Reports whether the hooks are kept on for a unit that begins now. If so, release must be called at its end.
   * @param {number} kind
   * @param {number} at
   */
  admit(kind, at) {
    if (!this.#possible) return false;
    if (!this.#kinds.has(kind) && this.#kinds.size < maxKinds) this.#kinds.set(kind, { due: examples, held: 0 });
    const known = this.#kinds.get(kind);
    if (known && known.due > 0) known.due--;
    else if (this.#saved <= (known && known.held >= heavy ? -mostSaved : 0)) return false;
    this.#holders++;
    this.#lastHeld = at;
    callbacks.follow(true);
    return true;
  }

  release() {
    this.#holders--;
  }

  /**
   * @param {number} kind
   * @param {number} held how long a unit of that kind kept the loop awake
   */
  learn(kind, held) {
    const known = this.#kinds.get(kind);
    if (!known) return;
    known.held += (held - known.held) / 16;
    if (held >= stall) known.due = examples;
  }

  /**
   * Settles the account for a stretch of time, and turns the hooks on or off.
   * @param {number} at its end
   * @param {number} length
   * @param {number} cpu what the process took in it
   */
  settle(at, length, cpu) {
    const spent = (cost.hooks - this.#hooks) * cost.each;
    this.#hooks = cost.hooks;
    this.spent += spent;
    if (this.#unlimited || !this.#possible) return;
    const spare = Math.min(quietShare * Math.max(0, quiet - this.#load) * length, Math.max(0, mostSpare - this.#saved));
    const earned = share * cpu + spare;
    this.#load += (cpu - this.#load * length) / Math.max(length, loadMemory);
    // The hooks that count and time every unit are no part of this.
    this.#saved = Math.max(-mostOwed, Math.min(mostSaved, this.#saved + earned - (callbacks.isFollowing() ? spent : 0)));
    callbacks.follow(this.#saved > 0 || (this.#holders > 0 && at - this.#lastHeld < longestHold));
  }
}

module.exports = { Budget, hooksAreSafe, kindOfPath };
