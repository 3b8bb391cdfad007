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
  /** When the heartbeat is next due. */
  due = Infinity;
  #idle = 0; // how long libuv has counted the loop as asleep, in all
  #count = -1;
  #seen = 0;

  /**
   * Takes note that code is running. It returns how long libuv says that the loop has slept since the last time.
   *
   * A turn may first be seen long after it began, as when a request ends after a block. But had the turn before
   * lasted until the heartbeat was due, that would have run. Only a loop that was kept asleep can begin any later.
   * @param {number} at
   */
  see(at) {
    const count = turnCount();
    const seen = this.#seen;
    this.#seen = at;
    if (count === this.#count) return 0;
    const idle = idleTime();
    const slept = idle - this.#idle;
    const latest = Math.max(seen, Math.min(at, this.due + timerSlack));
    this.#count = count;
    this.#idle = idle;
    this.from = slept > 0 || this.by === 0 ? latest : this.by;
    this.by = Math.min(at, Math.max(latest, seen + slept));
    return slept;
  }
}

module.exports = { idleTime, timerSlack, turn: new Turn() };
