// Works out when the event that a callback handles can have happened. The loop polls once
// in a turn, so an event was ready by the start of its turn, and not at the start of the last.
'use strict';

const { nodeTiming } = require('node:perf_hooks').performance;

/** @type {() => number} libuv's own count, from before idle.cjs corrects it */
const idleTime = Object(Object.getOwnPropertyDescriptor(nodeTiming, 'idleTime')).get.bind(nodeTiming);

/** libuv's count of turns. Before Node 20.18, only a sleep shows that one has begun. */
const turnCount = 'uvMetricsInfo' in nodeTiming ? () => /** @type {any} */ (nodeTiming).uvMetricsInfo.loopCount : idleTime;

/** A timer may be this late with nothing in its way, since libuv counts in whole milliseconds. */
const timerSlack = 2;

class Turn {
  /** The events of this turn happened between these two instants. */
  from = 0;
  by = 0;
  /** When this turn is taken to have begun. */
  began = 0;
  /** When the heartbeat is next due. */
  due = Infinity;
  #idle = 0; // how long libuv has counted the loop as asleep, in all
  #count = -1;
  #seen = 0;

  /**
   * Takes note that a callback is beginning. It returns how long libuv says that the loop has slept since the last.
   * @param {number} at
   */
  see(at) {
    const count = turnCount();
    const seen = this.#seen;
    this.#seen = at;
    if (count === this.#count) return 0;
    const idle = idleTime();
    const slept = idle - this.#idle;
    this.#count = count;
    this.#idle = idle;
    // If the heartbeat is late, the sleep was that of an earlier turn, in which something unseen then held the loop.
    const woke = at > this.due + timerSlack ? Math.min(at, seen + slept) : at;
    this.from = slept > 0 || this.by === 0 ? woke : this.began;
    this.by = this.began = at;
    return slept;
  }

  /**
   * Takes note of code that may come long after its turn began, as a request's end does after a block. Had
   * the turn before lasted until the heartbeat was due, that would most likely have run.
   * @param {number} at
   */
  seeLate(at) {
    const seen = this.#seen;
    const slept = this.see(at);
    if (this.by === at) this.began = Math.min(at, Math.max(this.due + timerSlack, seen + slept));
  }
}

module.exports = { idleTime, timerSlack, turn: new Turn() };
