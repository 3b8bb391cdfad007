// Works out when the event that a callback handles can have happened. The loop polls once
// in a turn, so an event was ready by the start of its turn, and not at the start of the last.
'use strict';

const { nodeTiming } = require('node:perf_hooks').performance;

/** @type {() => number} libuv's own count, from before idle.cjs corrects it */
const idleTime = Object(Object.getOwnPropertyDescriptor(nodeTiming, 'idleTime')).get.bind(nodeTiming);

/** libuv's count of turns. Before Node 20.18, only a sleep shows that one has begun. */
const turnCount = 'uvMetricsInfo' in nodeTiming ? () => /** @type {any} */ (nodeTiming).uvMetricsInfo.loopCount : idleTime;

class Turn {
  /** The events of this turn happened between these two instants. */
  from = 0;
  by = 0;
  /** How long libuv has counted the loop as asleep, in all. */
  idle = 0;
  #count = -1;

  /**
   * Takes note of a callback. It returns how long libuv says that the loop has slept since the last.
   * @param {number} at
   */
  see(at) {
    const count = turnCount();
    if (count === this.#count) return 0;
    const idle = idleTime();
    const slept = idle - this.idle;
    this.#count = count;
    this.idle = idle;
    this.from = slept > 0 || this.by === 0 ? at : this.by;
    this.by = at;
    return slept;
  }
}

module.exports = { idleTime, turn: new Turn() };
