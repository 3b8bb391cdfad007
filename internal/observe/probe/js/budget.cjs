// Decides which units are followed through their callbacks. All are, while that is cheap
// enough. Past that, a kind of unit may borrow: the more, the longer it has gone unfollowed
// and the longer it holds the loop. So the rare and the heavy still are.
'use strict';

const callbacks = require('./callbacks.cjs');
const { cost } = require('./guard.cjs');

/** The share of the process's CPU time that following may take. The rest of the probe takes several times as much. */
const share = 0.005;
/** A process that takes less of a core than this has time to spare, and following may take some of that. */
const quiet = 0.2;
const quietShare = 0.16;
/** Little of that is kept, since a burst has no time to spare. */
const mostSpare = 3;
/** So many units within so long are a rush. The lulls between rushes are not quiet, up to this long. */
const [rushUnits, rushLength, longestLull] = [100, 100, 3000];
/** What is not spent is kept for a burst, up to this much. */
const mostSaved = 20;
/** A kind may borrow this much for each millisecond that it has gone unfollowed, up to a limit. */
const [borrowing, mostBorrowed] = [0.01, 140];
/** Kinds that are new, or whose lines are sought, may borrow less, since there may be no end of them. */
const [mostForNew, mostForNewPile] = [120, 30];
/** A debt is forgiven past this, so that one long unit does not blind the probe for long. */
const mostOwed = 160;
/** What following the first units has cost is forgiven after this long. They are the dearest, and the least like the later ones. */
const coldStart = 4000;
/** A kind that holds the loop for longer than this borrows that many times faster. */
const heavy = 1;
const heldMemory = 0.8;
const [loadMemory, latestLoadMemory] = [1000, 50];
const maxKinds = 2000;
/** Units pile up when so many more are open than usual. The usual number moves this far with each, so it settles at their median. */
const pileUp = { least: 8, times: 3, mostLoad: 0.6 };
const openStep = 0.02;
/** A unit is an outlier if it takes so much longer than its kind usually does. One that was followed explains the rest for a while. */
const outlier = { least: 50, times: 10, soughtFor: 10_000, explainsFor: 30_000 };
const usualStep = 1.1;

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

/**
 * @typedef {object} Kind
 * @property {number} followed when it last was
 * @property {number} held how long it has lately held the loop
 * @property {number} usual about the median of how long it takes, or 0
 * @property {number} explainedUntil its outliers are
 * @property {number} soughtUntil they are, since one has been missed
 */

class Budget {
  #unlimited;
  #possible = hooksAreSafe(process.versions.node);
  #saved = mostSaved;
  #hooksBefore = cost.hooks; // when the account was last settled
  #tracingBefore = cost.tracing;
  #load = 0; // the share of a core that the loop has lately taken
  #latestLoad = 0;
  /** @type {Map<number, Kind>} */
  #kinds = new Map();
  #arrivals = 0; // since #countedFrom, of up to rushUnits
  #countedFrom = 0;
  #quietFrom = 0;
  #usuallyOpen = 0;
  #holders = 0; // the units that are being followed
  /** @type {number | undefined} when the cold start's cost will be forgiven, or Infinity once it has been */
  #warmFrom;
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
   * @param {number} usualKind
   * @param {number} at
   * @param {boolean} [isWanted] one of its calls' lines is sought
   * @param {number} [open] how many units are
   */
  admit(usualKind, at, isWanted, open = 0) {
    if (!this.#possible) return false;
    // One that comes while units pile up is of a kind of its own, so that some show what they all wait for.
    const isInPile = this.#notePile(open);
    const kind = isInPile ? ~usualKind : usualKind;
    this.#warmFrom ??= at + coldStart;
    this.#noteArrival(at);
    if (this.#kinds.size === maxKinds) this.#kinds.clear();
    const known = this.#kinds.get(kind);
    const earned = known ? Math.min(borrowing * (at - known.followed) * Math.max(1, known.held / heavy), mostBorrowed) : 0;
    const credit = known && !isWanted && at >= known.soughtUntil ? earned : Math.max(earned, isInPile ? mostForNewPile : mostForNew);
    if (!known) this.#kinds.set(kind, { followed: at, held: 0, usual: 0, explainedUntil: 0, soughtUntil: 0 });
    if (this.#saved <= -credit) return false;
    if (known) known.followed = at;
    this.#holders++;
    callbacks.follow(true);
    return true;
  }

  /**
   * Reports whether units are piling up for something other than the loop, whose own work is known without following.
   * @param {number} open
   */
  #notePile(open) {
    this.#usuallyOpen += open > this.#usuallyOpen ? openStep : -openStep;
    return open > pileUp.least + pileUp.times * this.#usuallyOpen && this.#latestLoad < pileUp.mostLoad;
  }

  /** @param {number} at */
  #noteArrival(at) {
    if (++this.#arrivals < rushUnits) return;
    if (at - this.#countedFrom < rushLength) this.#quietFrom = at + longestLull;
    this.#arrivals = 0;
    this.#countedFrom = at;
  }

  release() {
    this.#holders--;
  }

  /**
   * Takes a unit that has ended. While a few of a kind take far longer than the rest, it is followed more, until one of those has been.
   * @param {number} kind
   * @param {number} began
   * @param {number} ended
   * @param {number} held how long it kept the loop awake
   */
  learn(kind, began, ended, held) {
    const known = this.#kinds.get(kind);
    if (!known) return;
    known.held = Math.max(held, known.held * heldMemory);
    const took = ended - began;
    const usual = known.usual || took;
    known.usual = took > usual ? usual * usualStep : usual / usualStep;
    if (took < outlier.least + outlier.times * usual) return;
    if (callbacks.isFollowing() && callbacks.followingSince() <= began) known.explainedUntil = ended + outlier.explainsFor;
    known.soughtUntil = ended > known.explainedUntil ? ended + outlier.soughtFor : 0;
  }

  /**
   * Settles the account for a stretch of time, and turns the hooks on or off.
   * @param {number} at its end
   * @param {number} length
   * @param {number} cpu what the process took in it
   */
  settle(at, length, cpu) {
    const spent = (cost.hooks - this.#hooksBefore) * cost.each;
    const traced = (cost.tracing - this.#tracingBefore) * cost.each;
    this.#hooksBefore = cost.hooks;
    this.#tracingBefore = cost.tracing;
    this.spent += spent;
    if (this.#unlimited || !this.#possible) return;
    const spare = Math.min(quietShare * Math.max(0, quiet - this.#load) * length, Math.max(0, mostSpare - this.#saved));
    const earned = share * cpu + (at >= this.#quietFrom ? spare : 0);
    this.#load += (cpu - this.#load * length) / Math.max(length, loadMemory);
    this.#latestLoad += (cpu - this.#latestLoad * length) / Math.max(length, latestLoadMemory);
    const charge = callbacks.isFollowing() ? spent - traced : 0; // the hooks that count and time every unit are no part of this
    this.#saved = Math.max(-mostOwed, Math.min(mostSaved, this.#saved + earned - charge));
    if (at >= (this.#warmFrom ?? Infinity)) {
      this.#saved = Math.max(0, this.#saved);
      this.#warmFrom = Infinity;
    }
    const awaitsSequel = at - length < callbacks.sequelDue(); // the heartbeat may run just before that timer
    callbacks.follow(this.#saved > 0 || this.#holders > 0 || awaitsSequel);
  }
}

module.exports = { Budget, hooksAreSafe, kindOfPath };
