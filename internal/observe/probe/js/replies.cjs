// Keeps the line of units that await a reply on one socket, where several may at once.
//
// Replies come in order, but nothing says how many one read holds. A unit has had its own once it,
// or one behind it, is seen to go on. One that goes on unseen, as to await another's promise, would
// seem to wait for ever. So on a pipeline, whose server answers all that it has read, the reads are counted too.
'use strict';

/** @typedef {import('./units.cjs').Unit} Unit */

/**
 * @typedef {object} Wait
 * @property {Unit | undefined} unit
 * @property {number} asked
 * @property {number} readsLeft within which it will have been answered
 * @property {number} answeredAt or 0
 */

const maxAwaiting = 1000;
/** A pipelined call is answered within so many reads, however many are ahead of it. */
const mostReads = 3;
/** A read of this many bytes may be only a piece of a reply. */
const leastPiece = 16 << 10;
/** How long after its answer, beside two round trips, a unit may still turn out to have been waiting. */
const doubt = 5;
/** A read that is no later than this, after a round trip, answers a call at once. */
const promptly = 1;
/** A socket that has had no read for this long is taken to have no call under way that is not in the line. */
const quiet = 10;

class Replies {
  /** @type {Wait[]} in order */
  #open = [];
  /** @type {Wait[]} those that have just been answered */
  #answered = [];
  #bytesRead = 0;
  #readAt = 0;
  #knownFrom = 0;
  /** The least that a unit has been seen to wait. */
  #roundTrip = Infinity;

  /** The open unit whose reply comes next. */
  get next() {
    return this.#open.find(({ unit }) => unit?.isOpen)?.unit;
  }

  /**
   * Takes the instant from which calls and reads have been seen. An earlier call may have had its reply, or may still be ahead.
   * @param {number} at
   */
  seeFrom(at) {
    if (this.#knownFrom === at) return;
    this.#knownFrom = at;
    this.#open = this.#open.filter(({ asked }) => asked >= at);
  }

  /**
   * @param {Unit | undefined} unit
   * @param {number} asked
   * @param {boolean} [isBatched] its server answers it together with those that it has read by then
   */
  add(unit, asked, isBatched) {
    const last = this.#open.at(-1);
    const ahead = last?.readsLeft ?? (this.#readAt < this.#knownFrom ? mostReads : 0);
    const readsLeft = isBatched && ahead < Infinity ? Math.min(ahead + 1, mostReads) : Infinity;
    if (last?.unit === unit) this.#open.pop();
    if (this.#open.length < maxAwaiting) this.#open.push({ unit, asked, readsLeft, answeredAt: 0 });
  }

  /**
   * Takes a unit that is seen to go on in a callback of the socket. It may have other calls under way, or more of its reply to come.
   * @param {Unit} unit
   * @param {number} woke when that began
   */
  goesOn(unit, woke) {
    const isOwn = (/** @type {Wait} */ wait) => wait.unit === unit;
    const ahead = this.#open.findIndex(isOwn);
    const own = this.#open[ahead] ?? this.#answered.findLast(isOwn);
    if (own && own.asked < woke) this.#roundTrip = Math.min(this.#roundTrip, woke - own.asked);
    if (ahead < 0) return;
    this.#answer(ahead, woke);
    if (own.readsLeft === 1) this.#answer(1, woke);
    else this.#open.shift();
  }

  /**
   * Takes out of the line those that no longer wait, as a read begins.
   * @param {number} at
   * @returns {Wait[]} those that were answered long enough ago to be sure of it
   */
  tidy(at) {
    while (this.#open[0]?.readsLeft === Infinity && !this.#open[0].unit?.isOpen) this.#open.shift();
    if (this.#open.length === 0) return []; // so this read may be for one of those after all
    const sure = this.#answered.findLastIndex((wait) => at > wait.answeredAt + doubt + 2 * this.#roundTrip);
    return this.#answered.splice(0, sure + 1);
  }

  /**
   * Counts a read, and returns the unit whose reply it is likely to begin with.
   * @param {number} at
   * @param {number} bytesRead by the socket in all
   */
  read(at, bytesRead) {
    const size = bytesRead - this.#bytesRead;
    const [first, second] = this.#open;
    if (first && !second && first.asked > this.#readAt + quiet) this.#roundTrip = Math.min(this.#roundTrip, at - first.asked);
    const isPrompt = this.#answersLastAtOnce(at);
    this.#bytesRead = bytesRead;
    this.#readAt = at;
    if (!(size > 0 && size < leastPiece)) return this.next;
    if (isPrompt) {
      this.#answer(this.#open.length - 1, at);
      this.#open[0].readsLeft = 1;
    }
    const { next } = this;
    for (const wait of this.#open) {
      if (at >= wait.asked + this.#roundTrip / 2) wait.readsLeft--;
    }
    this.#answer(this.#open.findLastIndex((wait) => wait.readsLeft <= 0) + 1, at);
    return next;
  }

  /**
   * Reports whether a read comes a round trip after the only pipelined call since the last read. None can then be ahead of that.
   * @param {number} at
   */
  #answersLastAtOnce(at) {
    const last = this.#open.at(-1);
    if (!last || last.readsLeft === Infinity || last.asked < this.#readAt || (this.#open.at(-2)?.asked ?? 0) > this.#readAt) return false;
    return at - last.asked >= this.#roundTrip / 2 && at - last.asked < this.#roundTrip + promptly;
  }

  /**
   * @param {number} count of the first in line
   * @param {number} at
   */
  #answer(count, at) {
    for (const wait of this.#open.splice(0, count)) {
      wait.answeredAt = at;
      if (wait.readsLeft < Infinity && this.#answered.length < maxAwaiting) this.#answered.push(wait);
    }
  }
}

module.exports = { Replies };
